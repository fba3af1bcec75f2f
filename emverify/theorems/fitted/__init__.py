"""The claims that apply to the models for real data, checked on those."""
