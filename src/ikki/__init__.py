"""ikki: small, fast, offline translators."""
