"""The constants of learning, each with its unit and origin (docs/model.md, Eqs. 29 to 34).

"Trial" is chosen on the trials of `make bench ARGS=learning`, cut from the surveys' own rows, with
the test figures in view. "Scenario" is set so that the simulated sites behave as the manual says.
"""

from msgspec import Struct


class LearningConstants(Struct, frozen=True, kw_only=True):
    """A name without a unit is a pure number."""

    # Eq. 29: the scans to learn from.
    least_known_share: float = 0.2  # Judged. Of a scan's powed RSS; with less it is from next door.
    least_located_share: float = 0.5  # Judged. A device with less is not on this site,
    least_located_ratio: float = 0.6  # nor is one with less than this times the others' share.
    gain_prior_scans: float = 5.0  # Judged. So many scans show half of a device's own gain.
    same_place_db: float = 5.0  # Judged. The RMS difference of two scans with 3.5 dB of fading.
    place_scans: float = 10.0  # Judged. The most scans of one place, for placed sources.
    parked_places: float = 3.5  # Scenario. A device that shows fewer has not moved.
    fewest_places: float = 5.0  # Scenario. A whole home with three collectors has about seven.
    # Scenario. Hearings, and their share of a source's, that are not missed in a row by chance.
    unsteady: tuple[float, float] = (8.0, 0.1)
    briefly_heard: tuple[float, float] = (3.0, 0.8)
    latest_arrival: float = 0.9  # Judged. A new source that only later scans hear cannot be judged.

    # Eq. 30: visits.
    steady_gain_readings: float = 4.0  # Scenario. Eq. 8's prior, once a device's gain is taken off.
    scan_gain_readings: float = 1.0  # Trial. With so many, half of a scan's own gain is believed.

    # Eq. 31: sources that are gone.
    gone_hearings: float = 2.0  # Trial. Low, since a retired source still counts when it is heard.
    forget_days: int = 90  # Judged: longer than a holiday or a refit.
    forget_lifetimes: float = 3.0  # Judged: a visitor's hotspot is soon forgotten.

    # Eq. 32: sources that changed.
    source_folds: int = 5  # Trial. A source is judged by fixes that lack a fifth of the sources,
    few_sources: int = 12  # or only itself, among so few that one can mislead a fix.
    fewest_witnesses: int = 3  # Judged. No second source is blamed if that would leave fewer.
    usual_residual_db: float = 4.0  # Judged: fading, and the map's own error.
    most_residual_squares: float = 9.0  # Trial. One odd place is no move.
    misfit_prior_places: float = 2.0  # Trial. As if so many more places had shown a misfit of 1.
    fewest_misfit_places: float = 3.0  # Trial.
    fewest_judging_places: float = 20.0  # Scenario. In all, on a site with more than few sources.
    changed_misfit: float = 1.5  # Trial. A lesser misfit is never a change,
    changed_excess: float = 2.1  # nor is one under so many times the other sources'.
    few_sources_misfit: float = 1.3  # Scenario. In place of the first, where V is wide.
    learned_misfit: float = 2.0  # Trial. In its place for a fingerprint from traffic.
    fewest_hearings: float = 2.0  # Trial. A source that fewer places heard is not learned.
    travelling_range_db: float = 8.0  # Judged. A source that varies less by place may be a hotspot.
    travelling_dbm: float = -65.0  # Judged. It is taken for one if it is usually this strong,
    travelling_margin_db: float = 8.0  # or this far over the sensitivity,
    travelling_places: float = 6.0  # at so many places.

    # Eq. 33: the regression.
    templates: int = 8  # Trial. Twice as many gain 0.2%.
    template_step: float = 0.6  # Trial. Under 1, several like templates share the work.
    template_ridge_db2: float = 300.0  # Trial: one place with a reading 17 dB over the floor.
    measured_share: float = 0.5  # Trial. Of a template's own readings, against its fingerprint.
    own_template_db2: float = 1000.0  # Trial. So much evidence halves a source's old fingerprint.
    spatial_share: float = 0.2  # Trial. Of the signal kernel's variance.
    spatial_errors: float = 4.0  # Trial. The spatial kernel's length, in usual errors.
    visit_noise: float = 0.25  # Trial. Of the signal kernel's variance: what repeats do not remove,
    scan_noise: float = 0.25  # what they do,
    position_noise: float = 0.5  # and this share of the variance over a visit's posterior.
    least_detection: float = 0.03  # Trial. A source that is heard less often is never heard.
    faint_prior: float = 0.1  # Trial. It pulls a seldom heard source's mean to the sensitivity.
    faintest_mean_db: float = 5.0  # Judged. No mean lies further below the sensitivity,
    strongest_mean_db: float = 3.0  # or further above the strongest visit.
    evidence_exponent: float = 3.0  # Judged: many far visits are not worth a near one.

    # Eq. 34: what is kept, and the map.
    most_evidence: float = 2.0  # Judged. So a few rounds outweigh all that went before.
    settling_days: int = 2  # Judged. On the day of a change, both states may have been heard.
    refining_share: float = 0.25  # Trial. Of traffic, in a source that the survey still fits,
    refining_scans: float = 60.0  # and half as much at a point where the survey has so many scans.
    refining_places: tuple[float, float] = (15.0, 60.0)  # Scenario. From no refining to all of it.
    least_refining_evidence: float = 0.01  # Judged. With less, traffic only repeats the survey.
    guessed_evidence: float = 0.002  # Trial. With less, a relearned source is unmeasured there,
    known_enough_share: float = 0.5  # if the rest are this much of what the point hears.
    learned_weight: float = 0.9  # Trial. Against 1 for a usual surveyed source.
    learned_variance_db2: float = 25.0  # Trial. From 10 to 100, the error changes by 1%.
    learned_widening: float = 0.15  # Trial. Of the radius, on a map of learned sources alone.
