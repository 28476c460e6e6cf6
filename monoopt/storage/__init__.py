"""Files in general: reading text, writing whole or not at all, journals, and checked TOML."""
