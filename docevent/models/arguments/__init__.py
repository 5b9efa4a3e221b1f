"""Argument extraction by Retrieve-and-Sample (Ren et al., ACL 2023)."""
