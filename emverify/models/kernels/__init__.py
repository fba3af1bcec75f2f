"""The compiled passes over the data. They check nothing: the models see to shapes and layouts."""
