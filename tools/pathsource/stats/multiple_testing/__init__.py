"""Control of error rates across a family of tests."""
