"""A crop of the AVIRIS scene of Cuprite, Nevada."""

from scipy.io import loadmat
from sklearn.utils import Bunch

from skhsi.datasets._download import Folder, locate, only_array
from skhsi.library import SpectralLibrary
from skhsi.scene import Scene

# The crop's file has no wavelengths. These are AVIRIS channels 3-103, 114-147 and
# 168-220 of the USGS library of 1995, which put its absorptions where they belong.
# The reference minerals' file gives the same channels up to 33 nm longer.
WAVELENGTHS_NM = (
    402.54, 412.25, 421.98, 431.71, 441.46, 451.22, 460.99, 470.76, 480.55, 490.34,
    500.14, 509.95, 519.76, 529.58, 539.40, 549.23, 559.07, 568.90, 578.74, 588.58,
    598.43, 608.27, 618.11, 627.96, 637.80, 647.65, 657.49, 667.33, 677.17, 687.00,
    664.30, 673.87, 683.44, 693.02, 702.59, 712.17, 721.75, 731.34, 740.92, 750.51,
    760.09, 769.68, 779.27, 788.87, 798.46, 808.05, 817.65, 827.25, 836.85, 846.45,
    856.05, 865.65, 875.25, 884.85, 894.46, 904.06, 913.67, 923.27, 932.88, 942.49,
    952.09, 961.70, 971.31, 980.92, 990.53, 1000.13, 1009.74, 1019.35, 1028.96, 1038.57,
    1048.18, 1057.79, 1067.39, 1077.00, 1086.61, 1096.21, 1105.82, 1115.43, 1125.03,
    1134.63, 1144.24, 1153.84, 1163.44, 1173.04, 1182.64, 1192.24, 1201.84, 1211.43,
    1221.03, 1230.62, 1240.22, 1249.81, 1259.40, 1268.99, 1252.36, 1262.32, 1272.28,
    1282.25, 1292.21, 1302.17, 1312.13, 1421.70, 1431.66, 1441.62, 1451.58, 1461.54,
    1471.50, 1481.45, 1491.41, 1501.37, 1511.33, 1521.28, 1531.24, 1541.20, 1551.15,
    1561.11, 1571.06, 1581.02, 1590.97, 1600.93, 1610.88, 1620.84, 1630.79, 1640.74,
    1650.70, 1660.65, 1670.60, 1680.56, 1690.51, 1700.46, 1710.41, 1720.36, 1730.31,
    1740.27, 1750.22, 1950.21, 1960.25, 1970.28, 1980.31, 1990.34, 2000.36, 2010.38,
    2020.40, 2030.42, 2040.43, 2050.45, 2060.45, 2070.46, 2080.47, 2090.47, 2100.47,
    2110.46, 2120.46, 2130.45, 2140.43, 2150.42, 2160.40, 2170.38, 2180.36, 2190.34,
    2200.31, 2210.28, 2220.25, 2230.22, 2240.18, 2250.14, 2260.10, 2270.05, 2280.00,
    2289.95, 2299.90, 2309.85, 2319.79, 2329.73, 2339.66, 2349.60, 2359.53, 2369.46,
    2379.39, 2389.31, 2399.23, 2409.15, 2419.07, 2428.98, 2438.89, 2448.80, 2458.71,
    2468.61,
)  # fmt: skip


def fetch_cuprite(*, data_home: Folder = None, download: bool = True) -> Bunch:
    """Load a crop of Cuprite: 50 × 90 pixels, 188 AVIRIS bands, as reflectance.

    The crop is by Zhuang and Bioucas-Dias, who unmix it with 3 endmembers. The
    parameters are those of :func:`fetch_samson`.

    Returns
    -------
    Bunch
        ``scene``, with wavelengths, and Zhu's 12 reference minerals of the full scene,
        as ``endmembers`` with ``endmember_names`` and as a ``library``. They are
        published on other wavelengths, and are resampled to the crop's. Not all of
        them occur in the crop.
    """
    cube = only_array(locate("cuprite/Rcuprite50x90x188.mat", data_home, download))
    path = locate("cuprite/Cuprite12_groundTruth.mat", data_home, download)
    truth = loadmat(path, simplify_cells=True)
    scene = Scene(cube / 10_000, wavelengths=WAVELENGTHS_NM)
    names = [name.split()[1] for name in truth["cood"]]
    published = SpectralLibrary(
        truth["M"].T, names, wavelengths=1000 * truth["waveLength"]
    )
    library = published.resample(scene)
    return Bunch(
        scene=scene,
        endmembers=library.spectra.copy(),
        endmember_names=names,
        library=library,
    )
