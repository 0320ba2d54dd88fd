"""A dry run's result in the terminal."""

from duress.studies.forecast import Forecast


def print_forecast(forecast: Forecast, *, as_json: bool) -> None:
    raise NotImplementedError
