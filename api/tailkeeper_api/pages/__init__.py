"""The pages. Each module here has a `router` and is found by itself, but for helpers, which start with `_`.

A page is the same for every visitor. The browser keeps each `data-live` element current by fetching the page
again when the stream says that something has happened.
"""
