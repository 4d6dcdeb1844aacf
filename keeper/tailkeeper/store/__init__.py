"""What the keeper keeps. Each module holds the tables and the queries of one subject."""
