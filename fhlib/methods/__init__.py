"""Every method behind one ``fit``, and :func:`as_model` for methods of your own."""

from .fitting import METHODS, Method, as_model, fit, fit_eigenfaces
from .model import Model

__all__ = ["METHODS", "Method", "Model", "as_model", "fit", "fit_eigenfaces"]
