"""MWKNN, which the SEC paper uses and does not define. This is our reading."""

from locant.matching.knn import Wknn
from locant.survey.scans import Floats

PATH_LOSS_EXPONENT = 3.0  # n in that paper's Eq. 5; usual indoors.


class Mwknn(Wknn):
    @staticmethod
    def weights(distances: Floats) -> Floats:
        """The inverse of the length that the path-loss model gives for each distance in dB."""
        return 10 ** ((distances[:, :1] - distances) / (10 * PATH_LOSS_EXPONENT))
