"""From evidence to a verdict: detectors, weighing, the cascade, thresholds and saving."""
