"""The only imports of Ray. This layer decides where a function runs, never what it computes."""
