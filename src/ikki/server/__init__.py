"""LibreTranslate's HTTP API, and a web page."""
