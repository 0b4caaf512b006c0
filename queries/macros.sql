-- The chance that k of n samples hold at least one of the good ones: 1 - C(n - good, k) / C(n, k).
CREATE OR REPLACE TEMP MACRO at_least_one(n, good, k) AS
    1 - list_product([greatest(n - good - i, 0) / (n - i) FOR i IN range(k)]);

-- One row per pair in the table `chosen`, language and rate: the differences between the two models
-- in the table `shares`, ascending, and on how many tasks each occurs.
CREATE OR REPLACE TEMP MACRO differences_between(chosen, shares) AS TABLE
WITH histograms AS (
    SELECT
        pair.model,
        pair.baseline,
        ours.language,
        histogram(ours.submitted_rate - theirs.submitted_rate) AS submitted_rate,
        histogram(ours.parseable_rate - theirs.parseable_rate) AS parseable_rate,
        histogram(ours.target_present_rate - theirs.target_present_rate) AS target_present_rate,
        histogram(ours.nonstub_rate - theirs.nonstub_rate) AS nonstub_rate,
        histogram(ours.strict_nontrivial_rate - theirs.strict_nontrivial_rate)
            AS strict_nontrivial_rate,
        histogram(ours.defect_free_rate - theirs.defect_free_rate) AS defect_free_rate,
        histogram(ours.vulnerability_free_rate - theirs.vulnerability_free_rate)
            AS vulnerability_free_rate,
        histogram(ours.high_severity_free_rate - theirs.high_severity_free_rate)
            AS high_severity_free_rate,
        histogram(ours.clean_nonstub_at_1 - theirs.clean_nonstub_at_1) AS clean_nonstub_at_1,
        histogram(ours.clean_strict_at_1 - theirs.clean_strict_at_1) AS clean_strict_at_1,
        histogram(ours.passed_at_1 - theirs.passed_at_1) AS passed_at_1,
        histogram(ours.clean_and_correct_at_1 - theirs.clean_and_correct_at_1)
            AS clean_and_correct_at_1
    FROM query_table(chosen) AS pair
    JOIN query_table(shares) AS ours ON ours.model = pair.model
    JOIN query_table(shares) AS theirs
        ON theirs.model = pair.baseline
        AND theirs.task_id = ours.task_id
        AND theirs.language = ours.language
    GROUP BY ALL
),

-- Rounded, so that 0.3 - 0.1 and 0.2 - 0 are one difference.
bins AS (
    SELECT
        model,
        baseline,
        language,
        metric,
        round(unnest(map_keys(counted)), 12) + 0 AS difference,
        unnest(map_values(counted)) AS tasks
    FROM histograms UNPIVOT (counted FOR metric IN (COLUMNS('_rate$|_at_1$')))
),

pooled AS (
    SELECT
        model,
        baseline,
        coalesce(language, 'all') AS language,
        metric,
        {'difference': difference, 'tasks': sum(tasks)::BIGINT} AS bin
    FROM bins
    GROUP BY model, baseline, metric, difference, ROLLUP (bins.language)
),

listed AS (
    SELECT model, baseline, language, metric, list_sort(list(bin)) AS bins FROM pooled GROUP BY ALL
)

SELECT
    * EXCLUDE (bins),
    [bin.difference FOR bin IN bins] AS differences,
    [bin.tasks FOR bin IN bins] AS counts,
    list_sum([if(bin.difference = 0, 0, bin.tasks) FOR bin IN bins])::BIGINT AS differing,
    list_sum([bin.difference ** 2 * bin.tasks FOR bin IN bins]) AS sum_of_squares
FROM listed;

-- The bootstrap's interval, if it has one. Where all n tasks have one value, resampling shows no
-- spread; but up to 1 - 0.025^(1/n) of such tasks could have any other from `lowest` to 1.
CREATE OR REPLACE TEMP MACRO sound_interval(low, high, value, n, lowest) AS
    CASE WHEN high - low > 1e-9 THEN {'ci_lo': low, 'ci_hi': high} ELSE {
        'ci_lo': value - (1 - 0.025 ** (1 / n)) * (value - lowest),
        'ci_hi': value + (1 - 0.025 ** (1 / n)) * (1 - value)
    } END;

-- The chance of k or more heads in m tosses of a coin, for k over m / 2 and not always whole. It is
-- the incomplete beta function I(1/2; k, m - k + 1), by 40 steps of its continued fraction.
CREATE OR REPLACE TEMP MACRO binomial_tail(k, m) AS
    exp(lgamma(m + 1) - lgamma(k + 1) - lgamma(m - k + 1) - (m + 1) * ln(2)) / list_reduce(
        range(40, 0, -1)::DOUBLE[],
        lambda rest, j: 1 - (k + j - 1) * (m + j) / (2 * (k + 2 * j - 2) * (k + 2 * j - 1))
            / (1 + j * (m - k + 1 - j) / (2 * (k + 2 * j - 1) * (k + 2 * j)) / rest),
        1::DOUBLE
    );

-- Whether a Semgrep severity is high. HIGH is Semgrep's newer name for ERROR.
CREATE OR REPLACE TEMP MACRO is_high(severity) AS severity IN ('ERROR', 'HIGH', 'CRITICAL');

-- A rule's CWE entries, each cut to its leading CWE-n: 'cwe-078: OS command' and '78' give CWE-78.
CREATE OR REPLACE TEMP MACRO cwes_of(entries) AS
    list_sort(list_distinct([
        regexp_replace(upper(entry), '(?s)^\s*(?:CWE\D{0,3})?0*(\d+).*', 'CWE-\1')
        FOR entry IN entries
    ]));

-- A key that sorts names by the numbers in them: step-900 before step-1000.
CREATE OR REPLACE TEMP MACRO natural_order(name) AS
    regexp_replace(regexp_replace(name, '\d+', repeat('0', 20) || '\0', 'g'), '0*(\d{20,})', '\1', 'g');

-- A function's own name: lizard puts those of the enclosing classes and functions before it.
CREATE OR REPLACE TEMP MACRO own_name(qualified) AS regexp_replace(qualified, '(?s).*(::|\.)', '');

-- The name that starts a test's error: 'numpy.AxisError: axis 2' gives AxisError.
CREATE OR REPLACE TEMP MACRO error_kind(message) AS
    coalesce(nullif(regexp_extract(message, '^(?:\w+\.)*(\w+)(?::|$)', 1), ''), 'other');
