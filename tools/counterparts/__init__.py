"""Problems for compare_problems.py, each beside the numpy and scipy code that a user would write for it."""
