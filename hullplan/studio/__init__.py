"""The studio: a browser page and its loopback server.

The browser holds the state. The server only caches recent sites, and the page uploads a site again
after it is evicted.
"""
