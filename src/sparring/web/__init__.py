"""The server, and the parts that all pages share."""
