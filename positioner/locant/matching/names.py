"""The methods by name. This imports no numpy, so the command line can list them."""

# Each method's module in this package, and what builds it there.
HOMES = {
    "extended": ("extended.building", "build"),
    "dbscan-td": ("dbscan_td", "DbscanTd"),
    "td": ("td", "Td"),
    "nn": ("knn", "Nn"),
    "knn": ("knn", "Knn"),
    "wknn": ("knn", "Wknn"),
    "mwknn": ("mwknn", "Mwknn"),
    "rank": ("rank", "Rank"),
    "svm": ("svm", "Svm"),
    "gpr": ("gpr", "Gpr"),
}
METHODS = tuple(HOMES)
DEFAULT_METHOD = "extended"
# Raise this with any change to what `extended` builds, so that stored maps are built anew.
MAP_VERSION = 8
