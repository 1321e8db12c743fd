"""The other tools. Only their own calls are on the clock."""
