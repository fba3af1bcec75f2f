"""Exact mode: identities of finite families, certified in rational and ball arithmetic."""
