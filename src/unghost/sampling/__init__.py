"""The resumable loop that fills a run folder."""
