"""Which labels are likely to be wrong."""
