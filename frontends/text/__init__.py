"""The text language: its parser and its printer."""
