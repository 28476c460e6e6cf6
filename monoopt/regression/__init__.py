"""Labels that are measurements: isotonic regression, quantiles, distributions, and the audit of scores."""
