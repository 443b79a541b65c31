"""Classifiers beside their peers, and the cost of a search."""

import numpy as np
import spams
import spectral
from _races import n_threads, print_race_header, race, rounded
from _timing import best_times
from sklearn.decomposition import PCA
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale, normalize
from sklearn.svm import SVC
from speed_features import largest_difference, opencv_filter, salinas_sized

from skhsi import Scene
from skhsi.classification import (
    AutoClassifier,
    OMPClassifier,
    SPCADTRFClassifier,
    SpectralAngleClassifier,
)
from skhsi.datasets import fetch_indian_pines, make_mixed_scene
from skhsi.model_selection import PerClassShuffleSplit

# Indian Pines has a class of two labels at 10%, which cannot be stratified.
FOLDS = KFold(5, shuffle=True, random_state=0)


class Problem:
    """A cube, with a random share of each class's labels to learn from."""

    def __init__(self, data, share):
        X, y = data.scene.labelled(data.labels)
        splitter = PerClassShuffleSplit(train_size=share, random_state=0)
        train, _ = next(splitter.split(X, y))
        self.cube, self.labels = data.scene.cube, data.labels
        self.train_map = X[train].to_image(y[train])
        self.is_train = self.train_map > 0
        self.is_test = (self.labels > 0) & ~self.is_train

    def class_map(self, model):
        """Fit and map on a new scene, of which skhsi's cache holds nothing."""
        scene = Scene(self.cube)
        model.fit(*scene.labelled(self.train_map))
        return model.predict(scene.pixels()).reshape(self.labels.shape)

    def accuracies(self, *maps):
        scores = (np.mean((each == self.labels)[self.is_test]) for each in maps)
        return "OA {:.1%} and {:.1%}".format(*scores)


def spectral_angles(n_classes):
    scene = make_mixed_scene(8, shape=(400, 250), n_bands=224, random_state=0).scene
    X = np.array(scene.pixels())
    members = X[:n_classes] + X[-n_classes:]
    race(
        f"`SpectralAngleClassifier`, 100,000 × 224, {n_classes} classes",
        lambda: SpectralAngleClassifier().fit(members, range(n_classes)).angles(X),
        "Spectral Python",
        lambda: spectral.spectral_angles(X[None], members)[0],
        largest_difference,
    )


def matching_pursuit(problem, order_recursive):
    """The peers stop at the codes. Working out their labels is not in their time."""
    train, test = problem.cube[problem.is_train], problem.cube[problem.is_test]
    y, model = problem.labels[problem.is_train], OMPClassifier()
    model.set_params(order_recursive=order_recursive)

    def peer_codes():
        atoms, pixels = normalize(train), normalize(test)
        if order_recursive:
            return spams.omp(pixels.T, atoms.T, L=model.n_atoms, numThreads=n_threads())
        return orthogonal_mp_gram(
            atoms @ atoms.T, atoms @ pixels.T, n_nonzero_coefs=model.n_atoms
        )

    def agreement(labels, codes):
        atoms, pixels, classes = normalize(train), normalize(test), np.unique(y)
        residuals = [
            np.linalg.norm(pixels - codes[y == c].T @ atoms[y == c], axis=1)
            for c in classes
        ]
        same = np.mean(labels == classes[np.argmin(residuals, axis=0)])
        return f"{same:.2%} of labels agree"

    race(
        f"`{model}`, Indian Pines at 10%".replace("()", ""),
        lambda: model.fit(train, y).predict(test),
        "SPAMS `omp`" if order_recursive else "scikit-learn's `orthogonal_mp_gram`",
        peer_codes,
        agreement,
        blas=lambda: [block @ train.T for block in (train, *np.array_split(test, 18))],
    )


def numpy_btc(atoms, labels, pixels, n_atoms, alpha=1e-4):
    atoms, pixels = normalize(atoms), normalize(pixels)
    classes, codes = np.unique(labels, return_inverse=True)
    gram, winners = atoms @ atoms.T, []
    for batch in np.array_split(pixels, -(-len(pixels) // 2048)):
        products = batch @ atoms.T
        support = np.argpartition(np.abs(products), -n_atoms)[:, -n_atoms:]
        products = np.take_along_axis(products, support, axis=1)[..., None]
        blocks = gram[support[:, :, None], support[:, None, :]]
        weights = np.linalg.solve(blocks + alpha * np.eye(n_atoms), products)
        by_class = weights * np.eye(len(classes))[codes[support]]
        residuals = (by_class * (blocks @ by_class - 2 * products)).sum(axis=1)
        winners.append(residuals.argmin(axis=1))
    return classes[np.concatenate(winners)]


def assembled_map(cube, train_map, n_components, n_atoms):
    table = cube.reshape(-1, cube.shape[2])
    groups = [table[:, start : start + 5] for start in range(0, cube.shape[2], 5)]
    scores = minmax_scale(np.hstack([PCA(1).fit_transform(group) for group in groups]))
    stack = opencv_filter(scores.reshape(*cube.shape[:2], -1)).reshape(len(table), -1)
    # In float32, scikit-learn's covariance would lose the last components.
    fused = PCA(n_components, whiten=True).fit_transform(stack.astype(np.float64))
    train = np.flatnonzero(train_map)
    labels = numpy_btc(fused[train], train_map.flat[train], fused, n_atoms)
    return labels.reshape(train_map.shape)


def spca_dtrf(name, problem):
    """The peer is given the numbers of components and atoms that skhsi works out."""
    model = SPCADTRFClassifier()
    problem.class_map(model)
    settings = model.n_components_, model.n_atoms_
    race(
        f"`SPCADTRFClassifier`, cube to class map, {name}",
        lambda: problem.class_map(model),
        "`PCA`, OpenCV, and BTC in NumPy",
        lambda: assembled_map(problem.cube, problem.train_map, *settings),
        lambda ours, theirs: f"{np.mean(ours == theirs):.2%} of labels agree",
    )


def auto_classifier(problem):
    grid = {"svc__C": [1, 100, 10_000], "svc__gamma": [0.001, 0.01, 0.1]}
    search = GridSearchCV(make_pipeline(StandardScaler(), SVC()), grid, cv=FOLDS)

    def svc_map():
        search.fit(problem.cube[problem.is_train], problem.labels[problem.is_train])
        table = problem.cube.reshape(problem.labels.size, -1)
        return search.predict(table).reshape(problem.labels.shape)

    race(
        "`AutoClassifier`, Indian Pines at 10%, fit and map",
        lambda: problem.class_map(AutoClassifier(random_state=0)),
        "A 5-fold search of `SVC` over 3 × 3 values",
        svc_map,
        problem.accuracies,
    )


def search_cost(problem):
    grid = {"group_size": [5, 10, 15, 20, 25], "n_components": [30, 60, 90, 120]}
    search = GridSearchCV(SPCADTRFClassifier(), grid, cv=FOLDS, refit=False)
    once, searching = best_times(
        lambda: problem.class_map(SPCADTRFClassifier()),
        lambda: search.fit(*Scene(problem.cube).labelled(problem.train_map)),
        repeats=2,
    )
    print(f"\nA search of 100 fits takes {rounded(searching / once)}× one fit and map.")


if __name__ == "__main__":
    indian_pines = Problem(fetch_indian_pines(), 0.1)
    print_race_header()
    for n_classes in (4, 16):
        spectral_angles(n_classes)
    for order_recursive in (True, False):
        matching_pursuit(indian_pines, order_recursive)
    spca_dtrf("Indian Pines", indian_pines)
    # 2.5% of these labels are as many as 5% of Salinas's.
    spca_dtrf("512 × 217 × 204", Problem(salinas_sized(), 0.025))
    print_race_header()
    auto_classifier(indian_pines)
    search_cost(indian_pines)
