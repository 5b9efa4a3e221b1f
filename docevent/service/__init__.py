"""The HTTP interface of a model. It knows neither Ray nor any one model."""
