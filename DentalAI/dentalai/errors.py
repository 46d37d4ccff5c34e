"""The error that users are meant to read."""


class DentalAIError(Exception):
    """A refusal or failure whose message names its cause in one line."""


class DataSetError(DentalAIError):
    """Several causes at once, one a line."""


class WrongImageError(DentalAIError):
    """The image is sound, and is not what the analysis is for."""


class MultipleImagesError(DentalAIError):
    """An input holds more than one image, and the user has to choose."""

    def __init__(self, message: str, choices: list[str]) -> None:
        super().__init__(message)
        self.choices = choices
