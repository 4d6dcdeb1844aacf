"""The three files that a builder writes beside `src/`: agent.json, keeper.json and rules.json."""
