"""One module a tool: its signature, defaults and docstring."""
