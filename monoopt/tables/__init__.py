"""Reading and writing CSV, xlsx, ARFF and Parquet. Nothing here knows of monotonicity."""
