"""The HTTP server: a transparent proxy, or a fitted guard's endpoint, behind the same limits, metrics and log."""
