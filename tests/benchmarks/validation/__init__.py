"""The validation suite. Each part measures one claim and produces tables for docs/validation.md."""
