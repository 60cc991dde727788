"""Errors, messages, options, parallel execution, and the data classes that all layers share."""
