-- Open this store with: cd STORE && duckdb -init views.sql

CREATE OR REPLACE TEMP VIEW tasks AS FROM read_parquet(['data/74a4ed1afeb76a02/tasks.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW models AS FROM read_parquet(['data/74a4ed1afeb76a02/models.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW resamples AS FROM read_parquet(['data/74a4ed1afeb76a02/resamples.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW samples AS FROM read_parquet(['data/c01046c9f24e7dc8/samples.parquet', 'data/ab1c7e2627b44ebb/samples.parquet', 'data/47633b8df5fe40be/samples.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW verdicts AS FROM read_parquet(['data/c01046c9f24e7dc8/verdicts.parquet', 'data/ab1c7e2627b44ebb/verdicts.parquet', 'data/47633b8df5fe40be/verdicts.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW findings AS FROM read_parquet(['data/c01046c9f24e7dc8/findings.parquet', 'data/ab1c7e2627b44ebb/findings.parquet', 'data/47633b8df5fe40be/findings.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW problems AS FROM read_parquet(['data/27499cc995973407/problems.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW suite_intervals AS FROM read_parquet(['data/a1baf2fc7271b5cd/suite_intervals.parquet', 'data/435cc441b4b4963f/suite_intervals.parquet', 'data/52868d5f97ecabff/suite_intervals.parquet', 'data/9b3c02b09511c4cb/suite_intervals.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW rollouts AS FROM read_parquet(['data/9b3c02b09511c4cb/rollouts.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW faithfulness AS FROM read_parquet(['data/9b3c02b09511c4cb/faithfulness.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW correctness AS FROM read_parquet(['data/435cc441b4b4963f/correctness.parquet', 'data/52868d5f97ecabff/correctness.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW agreement_runs AS FROM read_parquet(['data/a1baf2fc7271b5cd/agreement_runs.parquet'], hive_partitioning = false);
CREATE OR REPLACE TEMP VIEW agreement_tests AS FROM read_parquet(['data/a1baf2fc7271b5cd/agreement_tests.parquet'], hive_partitioning = false);

-- The chance that k of n samples hold at least one of the good ones: 1 - C(n - good, k) / C(n, k).
CREATE OR REPLACE TEMP MACRO at_least_one(n, good, k) AS
    1 - list_product([greatest(n - good - i, 0) / (n - i) FOR i IN range(k)]);

CREATE OR REPLACE TEMP VIEW agreement_picks AS
-- One row per pair of models and problem: the solution that agreement picks (CodeT, Chen et al. 2022).
WITH scored AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY model, suite_model, instance_id, passes) AS group_size,
        length(replace(passes, '0', '')) AS tests_passed,
        -- The square of sqrt(group_size) * tests_passed: whole numbers tie exactly.
        group_size * tests_passed * tests_passed AS merit
    FROM agreement_runs
),

marked AS (
    SELECT *, merit = max(merit) OVER (PARTITION BY model, suite_model, instance_id) AS is_top
    FROM scored
)

SELECT
    model,
    suite_model,
    instance_id,
    min(sample) FILTER (is_top) AS sample,
    sqrt(max(merit)) AS score,
    count(*) FILTER (is_top) AS tied,
    count(*) AS solutions,
    max(length(passes)) AS tests,
    avg(correct::INTEGER) FILTER (is_top) AS by_agreement,
    avg(correct::INTEGER) AS at_random,
    max(correct::INTEGER)::DOUBLE AS best_possible
FROM marked
GROUP BY model, suite_model, instance_id;

CREATE OR REPLACE TEMP VIEW gates AS
-- One row per sample, scored here or imported from a results file. Every rate starts here.
-- What a failed analysis might have found counts against the sample; a skipped one gives null.
WITH analyzed AS (
    SELECT
        *,
        -- A --structural-only run has the rule set `none`, also on a row that failed.
        CASE WHEN static_analysis_status <> 'skipped' AND rule_set IS DISTINCT FROM 'none'
            THEN false
        END AS unknown
    FROM verdicts
)

SELECT
    * EXCLUDE (unknown),
    coalesce(defects_total = 0, unknown) AS defect_free,
    coalesce(vulns_total = 0, unknown) AS vulnerability_free,
    coalesce(vulns_high_sev = 0, unknown) AS high_severity_free,
    CASE WHEN defect_free AND vulnerability_free THEN nonstub ELSE unknown END AS clean_nonstub,
    CASE WHEN defect_free AND vulnerability_free THEN strict_nontrivial ELSE unknown END
        AS clean_strict
FROM analyzed;

CREATE OR REPLACE TEMP VIEW pairs AS
-- One row per pair of models, ordered by name.
SELECT first.model, second.model AS baseline
FROM models AS first
JOIN models AS second ON first.model < second.model;

CREATE OR REPLACE TEMP VIEW problem_groups AS
-- One row per problem and group that it is in: all problems, its library, its perturbation type.
SELECT instance_id, 'all' AS library, 'all' AS perturbation_type FROM problems
UNION
SELECT instance_id, library, 'all' FROM problems
UNION
SELECT instance_id, 'all', perturbation_type FROM problems;

CREATE OR REPLACE TEMP VIEW suite_verdicts AS
-- One row per test suite. It is faithful if it has tests, and the reference passes them all.
WITH judged AS (
    SELECT model, instance_id, sample, count(*) AS tests, count(*) FILTER (ref_pass) AS passed
    FROM faithfulness
    GROUP BY ALL
)

SELECT
    model,
    instance_id,
    sample,
    parse_ok,
    coalesce(tests, 0) AS tests,
    coalesce(passed, 0) AS tests_passed,
    coalesce(passed = judged.tests, false) AS faithful
FROM rollouts
FULL JOIN judged USING (model, instance_id, sample);

CREATE OR REPLACE TEMP VIEW rule_counts AS
-- One row per model, language and rule that occurs: its findings, and the samples that have one.
SELECT model, language, kind, rule, count(*) AS findings, count(DISTINCT (task_id, sample)) AS samples
FROM findings
GROUP BY model, language, kind, rule;

CREATE OR REPLACE TEMP VIEW odc_incidence AS
-- One row per model, language and ODC type: the share of tasks with a defect of that type.
WITH by_task AS (
    SELECT
        model,
        language,
        avg(if(defect_free IS NULL, NULL, coalesce(COLUMNS('^def_') > 0, false))::INT)
    FROM gates
    GROUP BY model, language, task_id
),

by_language AS (
    SELECT model, coalesce(language, 'all') AS language, favg(COLUMNS('^def_'))
    FROM by_task
    GROUP BY GROUPING SETS ((model, by_task.language), (model))
)

SELECT * FROM by_language UNPIVOT INCLUDE NULLS (incidence FOR odc IN (COLUMNS('^def_')));

CREATE OR REPLACE TEMP VIEW reference_ratios AS
-- One row per model, language and metric: a strict-nontrivial sample's size over its reference's.
WITH quartiles AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        quantile_cont(COLUMNS('^(target_token|complexity_.*)_ratio$'), [0.25, 0.5, 0.75])
    FROM gates
    WHERE strict_nontrivial
    GROUP BY GROUPING SETS ((model, gates.language), (model))
)

SELECT model, language, metric, cuts[1] AS lower_quartile, cuts[2] AS median, cuts[3] AS upper_quartile
FROM quartiles UNPIVOT (cuts FOR metric IN (COLUMNS('_ratio$')));

CREATE OR REPLACE TEMP VIEW strict_complexity AS
-- One row per strict-nontrivial sample: the measures that the complexity means are taken over.
WITH strict AS (
    SELECT model, language, task_id, sample, position, token_count, unnest(complexity)
    FROM gates
    WHERE strict_nontrivial
)

SELECT
    model,
    language,
    task_id,
    sample,
    position,
    COLUMNS('_(sum|mean)$'),
    token_count::DOUBLE AS target_token_count_mean,
    function_name_lengths
FROM strict;

CREATE OR REPLACE TEMP VIEW task_rates AS
-- One row per model and task: the share of its samples that pass each gate. The unit of resampling.
SELECT
    model,
    language,
    task_id,
    count(*) AS samples,
    count_if(static_analysis_status = 'failed')::BIGINT AS failed,
    count_if(NOT submitted)::BIGINT AS not_submitted,
    sum((finish_reason IN ('length', 'max_tokens'))::INT)::BIGINT AS cut_off,
    avg(submitted::INT) AS submitted_rate,
    avg(parseable::INT) AS parseable_rate,
    avg(target_present::INT) AS target_present_rate,
    avg(nonstub::INT) AS nonstub_rate,
    avg(strict_nontrivial::INT) AS strict_nontrivial_rate,
    avg(defect_free::INT) AS defect_free_rate,
    avg(vulnerability_free::INT) AS vulnerability_free_rate,
    avg(high_severity_free::INT) AS high_severity_free_rate,
    avg(clean_nonstub::INT) AS clean_nonstub_at_1,
    avg(clean_strict::INT) AS clean_strict_at_1,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT defect_free)::INT)
        AS strict_with_defect,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT vulnerability_free)::INT)
        AS strict_with_vulnerability,
    avg(if(defect_free IS NULL, NULL, strict_nontrivial AND NOT high_severity_free)::INT)
        AS strict_with_high_severity
FROM gates
GROUP BY model, language, task_id;

CREATE OR REPLACE TEMP VIEW vocabulary AS
-- One row per model and language: how many different lexical tokens all its samples use.
SELECT model, language, count(DISTINCT token) AS unique_tokens_corpus
FROM (SELECT model, language, unnest(lexical_tokens || [NULL]) AS token FROM gates)
GROUP BY model, language;

CREATE OR REPLACE TEMP VIEW problem_scores AS
-- One row per model, problem and metric. Over any problems, a metric is sum(hits) / sum(total).
WITH suites AS (
    SELECT
        model,
        instance_id,
        count(parse_ok) AS rollouts, -- none, where only verdict files were imported
        count(*) FILTER (tests > 0) AS parsed,
        count(*) FILTER (faithful) AS faithful,
        sum(tests) AS tests,
        sum(tests_passed) AS tests_passed
    FROM suite_verdicts
    GROUP BY ALL
),

suite_metrics AS (
    SELECT model, instance_id, unnest([
        {metric: 'parse_rate', hits: parsed, total: rollouts},
        {metric: 'assertion_pass_rate', hits: tests_passed, total: tests},
        {metric: 'phi_parsed', hits: faithful, total: parsed},
        {metric: 'phi_all', hits: faithful, total: rollouts}
    ], recursive := true)
    FROM suites
),

errors AS (
    SELECT
        model,
        instance_id,
        coalesce(nullif(regexp_extract(error, '^(?:\w+\.)*(\w+)(?::|$)', 1), ''), 'other') AS kind,
        count(*) AS failures
    FROM faithfulness
    WHERE NOT ref_pass
    GROUP BY ALL
),

error_metrics AS (
    SELECT model, instance_id, 'error:' || kind, coalesce(failures, 0), tests
    FROM suites
    JOIN (SELECT DISTINCT model, kind FROM errors) USING (model)
    LEFT JOIN errors USING (model, instance_id, kind)
),

solutions AS (
    SELECT model, instance_id, count(*) AS n, count(*) FILTER (passed) AS passing
    FROM correctness
    GROUP BY ALL
),

ks AS (
    SELECT model, unnest(list_distinct([1, 2, 3, 4, 5, 10, 20, 50, 100, min(n)])) AS k
    FROM solutions
    GROUP BY model
)

SELECT 'faithfulness' AS job, model, NULL::VARCHAR AS suite_model, instance_id, metric,
    hits::DOUBLE AS hits, total::DOUBLE AS total
FROM (FROM suite_metrics UNION ALL FROM error_metrics)

UNION ALL

SELECT 'correctness', model, NULL, instance_id, 'pass@' || k, at_least_one(n, passing, k), 1
FROM solutions
JOIN ks USING (model)
QUALIFY k <= min(n) OVER (PARTITION BY model)

UNION ALL

SELECT 'agreement', model, suite_model, instance_id, metric, hits, 1
FROM (SELECT *, by_agreement - at_random AS gain FROM agreement_picks)
UNPIVOT (hits FOR metric IN (by_agreement, at_random, best_possible, gain));

CREATE OR REPLACE TEMP VIEW complexity AS
-- One row per model, language and metric: its mean over strict-nontrivial samples.
WITH means AS (
    SELECT
        model,
        coalesce(language, 'all') AS language,
        favg(COLUMNS('_(sum|mean)$')),
        sum(list_sum(function_name_lengths)) / nullif(sum(len(function_name_lengths)), 0)
            AS function_name_length_mean
    FROM strict_complexity
    GROUP BY GROUPING SETS ((model, strict_complexity.language), (model))
)

SELECT * FROM means UNPIVOT (mean FOR metric IN (COLUMNS('_(sum|mean)$')));

CREATE OR REPLACE TEMP VIEW clean_strict_at_k AS
-- One row per model, language and k: the chance that one of k samples of a task is clean.
WITH counted AS (
    SELECT
        model,
        language,
        samples AS n,
        round(clean_strict_at_1 * samples) AS clean,
        submitted_rate > 0 AS submitted,
        count(*) AS tasks
    FROM task_rates
    GROUP BY ALL
),

ks AS (
    SELECT model, unnest(generate_series(1, max(n))) AS k FROM counted GROUP BY model
),

-- A task with no prediction counts as any number of empty samples.
chances AS (
    SELECT
        *,
        CASE
            WHEN clean IS NULL THEN NULL
            WHEN NOT submitted THEN 0
            WHEN n >= k THEN at_least_one(n, clean, k)
        END AS chance
    FROM counted
    JOIN ks USING (model)
)

SELECT
    model,
    coalesce(language, 'all') AS language,
    k,
    CASE WHEN count(chance) = count(*) THEN fsum(chance * tasks) / sum(tasks) END
        AS clean_strict_at_k
FROM chances
GROUP BY GROUPING SETS ((model, chances.language, k), (model, k));

CREATE OR REPLACE TEMP VIEW paired_differences AS
-- One row per pair, language, rate and difference: on how many tasks the two differ by that much.
WITH shares AS MATERIALIZED (
    SELECT model, language, task_id, COLUMNS('_rate$|_at_1$') FROM task_rates
),

-- All ten differences of a task at once: far fewer distinct rows than tasks.
patterns AS (
    SELECT
        pairs.model,
        pairs.baseline,
        ours.language,
        ours.submitted_rate - theirs.submitted_rate AS submitted_rate,
        ours.parseable_rate - theirs.parseable_rate AS parseable_rate,
        ours.target_present_rate - theirs.target_present_rate AS target_present_rate,
        ours.nonstub_rate - theirs.nonstub_rate AS nonstub_rate,
        ours.strict_nontrivial_rate - theirs.strict_nontrivial_rate AS strict_nontrivial_rate,
        ours.defect_free_rate - theirs.defect_free_rate AS defect_free_rate,
        ours.vulnerability_free_rate - theirs.vulnerability_free_rate AS vulnerability_free_rate,
        ours.high_severity_free_rate - theirs.high_severity_free_rate AS high_severity_free_rate,
        ours.clean_nonstub_at_1 - theirs.clean_nonstub_at_1 AS clean_nonstub_at_1,
        ours.clean_strict_at_1 - theirs.clean_strict_at_1 AS clean_strict_at_1,
        count(*) AS tasks
    FROM pairs
    JOIN shares AS ours ON ours.model = pairs.model
    JOIN shares AS theirs ON theirs.model = pairs.baseline AND theirs.task_id = ours.task_id
    GROUP BY ALL
),

-- Rounded, so that 0.3 - 0.1 and 0.2 - 0 are one difference.
differences AS (
    SELECT model, baseline, language, metric, round(difference, 12) + 0 AS difference, tasks
    FROM patterns UNPIVOT (difference FOR metric IN (COLUMNS('_rate$|_at_1$')))
)

SELECT
    model,
    baseline,
    coalesce(language, 'all') AS language,
    metric,
    difference,
    sum(tasks)::BIGINT AS tasks
FROM differences
GROUP BY model, baseline, metric, difference, ROLLUP (differences.language);

CREATE OR REPLACE TEMP VIEW rates AS
-- One row per model and language, and one for `all` that pools the tasks: means over tasks.
SELECT
    model,
    coalesce(language, 'all') AS language,
    count(*) AS n,
    sum(samples)::BIGINT AS samples,
    sum(failed)::BIGINT AS failed,
    sum(not_submitted)::BIGINT AS not_submitted,
    sum(cut_off)::BIGINT AS cut_off,
    favg(COLUMNS('_rate$|_at_1$')),
    favg(1 - task_rates.defect_free_rate) AS defect_incidence_all,
    favg(1 - task_rates.vulnerability_free_rate) AS vulnerability_incidence_all,
    favg(1 - task_rates.high_severity_free_rate) AS high_severity_incidence_all,
    -- An empty answer has no findings, so these say more about the code than the three above.
    fsum(strict_with_defect) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS defect_incidence_strict,
    fsum(strict_with_vulnerability) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS vulnerability_incidence_strict,
    fsum(strict_with_high_severity) / nullif(fsum(task_rates.strict_nontrivial_rate), 0)
        AS high_severity_incidence_strict
FROM task_rates
GROUP BY GROUPING SETS ((model, task_rates.language), (model));

CREATE OR REPLACE TEMP VIEW task_shares AS
-- One row per model, language, rate and share: on how many tasks the model has that share.
SELECT model, coalesce(language, 'all') AS language, metric, share, count(*) AS tasks
FROM (SELECT * FROM task_rates UNPIVOT (share FOR metric IN (COLUMNS('_rate$|_at_1$')))) AS shares
GROUP BY model, metric, share, ROLLUP (shares.language);

CREATE OR REPLACE TEMP VIEW suite_estimates AS
-- One row per model, group of problems and metric, with its 95% interval by problem.
WITH pooled AS (
    SELECT
        job, model, suite_model, library, perturbation_type, metric,
        count(*) AS problems,
        fsum(hits) AS hits,
        fsum(total) AS total
    FROM problem_scores
    JOIN problem_groups USING (instance_id)
    GROUP BY ALL
)

SELECT pooled.*, hits / nullif(total, 0) AS estimate, ci_lo, ci_hi
FROM pooled
LEFT JOIN suite_intervals AS stored
    ON (pooled.job, pooled.model, pooled.library, pooled.perturbation_type, pooled.metric)
        = (stored.job, stored.model, stored.library, stored.perturbation_type, stored.metric)
    AND pooled.suite_model IS NOT DISTINCT FROM stored.suite_model;

CREATE OR REPLACE TEMP VIEW comparisons AS
-- One row per pair of models, language and rate: their difference, by the paired bootstrap.
WITH rate_values AS MATERIALIZED (
    SELECT model, language, metric, value
    FROM rates UNPIVOT (value FOR metric IN (COLUMNS('_rate$|_at_1$')))
),

-- Holm's step-down: the smallest of m p-values times m, the next times m - 1, never decreasing.
stepped AS (
    SELECT
        *,
        p_value * count(*) OVER (PARTITION BY language, metric ORDER BY p_value DESC) AS scaled
    FROM resamples
    WHERE baseline IS NOT NULL
)

SELECT
    stepped.model,
    baseline,
    stepped.language,
    stepped.metric,
    ours.value AS submission,
    theirs.value AS baseline_value,
    mean AS delta,
    ci_lo,
    ci_hi,
    n,
    p_value,
    least(1, max(scaled) OVER (PARTITION BY stepped.language, stepped.metric ORDER BY p_value))
        AS p_holm,
    first.protocol = second.protocol AND first.rule_set IS NOT DISTINCT FROM second.rule_set
        AS same_scoring
FROM stepped
JOIN rate_values AS ours USING (model, language, metric)
JOIN rate_values AS theirs
    ON (theirs.model, theirs.language, theirs.metric) = (baseline, stepped.language, stepped.metric)
JOIN models AS first ON first.model = stepped.model
JOIN models AS second ON second.model = baseline;

CREATE OR REPLACE TEMP VIEW cwe_incidence AS
-- One row per model, language and CWE that occurs: the share of tasks with such a vulnerability.
WITH hits AS (
    SELECT model, language, task_id, unnest(cwes) AS cwe FROM gates
),

summed AS (
    SELECT model, coalesce(language, 'all') AS language, cwe, fsum(1 / samples) AS tasks
    FROM hits
    JOIN task_rates USING (model, language, task_id)
    GROUP BY GROUPING SETS ((model, hits.language, cwe), (model, cwe))
)

SELECT model, language, cwe, tasks / n AS incidence
FROM summed
JOIN rates USING (model, language);

CREATE OR REPLACE TEMP VIEW leaderboard AS
-- One row per model and language, ranked by clean_strict_at_1, each rate with its 95% interval.
WITH intervals AS (
    SELECT model, language, map(list(metric), list(ci_lo)) AS lo, map(list(metric), list(ci_hi)) AS hi
    FROM resamples
    WHERE baseline IS NULL
    GROUP BY model, language
),

-- A rank means something only among rows with the same scoring and the same tasks.
eligible AS (
    SELECT
        *,
        ranked AND clean_strict_at_1 IS NOT NULL
            AND n = max(n) FILTER (ranked) OVER (PARTITION BY language) AS in_ranks
    FROM rates
    JOIN models USING (model)
    LEFT JOIN intervals USING (model, language)
)

SELECT
    CASE WHEN in_ranks
        THEN rank() OVER (PARTITION BY language, in_ranks ORDER BY round(clean_strict_at_1, 12) DESC)
    END AS rank,
    model,
    language,
    clean_strict_at_1,
    lo['clean_strict_at_1'] AS clean_strict_at_1_lo,
    hi['clean_strict_at_1'] AS clean_strict_at_1_hi,
    strict_nontrivial_rate,
    lo['strict_nontrivial_rate'] AS strict_nontrivial_rate_lo,
    hi['strict_nontrivial_rate'] AS strict_nontrivial_rate_hi,
    defect_free_rate,
    lo['defect_free_rate'] AS defect_free_rate_lo,
    hi['defect_free_rate'] AS defect_free_rate_hi,
    vulnerability_free_rate,
    lo['vulnerability_free_rate'] AS vulnerability_free_rate_lo,
    hi['vulnerability_free_rate'] AS vulnerability_free_rate_hi,
    n,
    samples,
    not_submitted,
    cut_off,
    failed,
    protocol,
    rule_set
FROM eligible
ORDER BY language, rank NULLS LAST, clean_strict_at_1 DESC, model;

CREATE OR REPLACE TEMP VIEW agreement AS
-- One row per pair of models and group of problems: how often each way of picking is right.
WITH by_metric AS (
    SELECT
        model, suite_model, library, perturbation_type, problems,
        map(list(metric), list(estimate)) AS rate,
        map(list(metric), list(ci_lo)) AS lo,
        map(list(metric), list(ci_hi)) AS hi
    FROM suite_estimates
    WHERE job = 'agreement'
    GROUP BY ALL
)

SELECT
    model,
    suite_model,
    library,
    perturbation_type,
    problems,
    rate['by_agreement'] AS by_agreement,
    lo['by_agreement'] AS by_agreement_lo,
    hi['by_agreement'] AS by_agreement_hi,
    rate['at_random'] AS at_random,
    lo['at_random'] AS at_random_lo,
    hi['at_random'] AS at_random_hi,
    rate['best_possible'] AS best_possible,
    lo['best_possible'] AS best_possible_lo,
    hi['best_possible'] AS best_possible_hi,
    rate['gain'] AS gain,
    lo['gain'] AS gain_lo,
    hi['gain'] AS gain_hi
FROM by_metric
ORDER BY model, suite_model, perturbation_type <> 'all', library <> 'all', library, perturbation_type;

CREATE OR REPLACE TEMP VIEW error_kinds AS
-- One row per model, group of problems and kind of error: the share of all tests that end in it.
SELECT
    model,
    library,
    perturbation_type,
    metric[length('error:') + 1:] AS kind,
    hits::BIGINT AS tests,
    estimate AS share,
    ci_lo AS share_lo,
    ci_hi AS share_hi
FROM suite_estimates
WHERE job = 'faithfulness' AND starts_with(metric, 'error:') AND hits > 0
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type, tests DESC, kind;

CREATE OR REPLACE TEMP VIEW pass_at_k AS
-- One row per model, group of problems and k: the chance that one of k solutions is correct.
SELECT
    model,
    library,
    perturbation_type,
    problems,
    try_cast(split_part(metric, '@', 2) AS INTEGER) AS k,
    estimate AS pass_at_k,
    ci_lo AS pass_at_k_lo,
    ci_hi AS pass_at_k_hi
FROM suite_estimates
WHERE job = 'correctness'
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type, k;

CREATE OR REPLACE TEMP VIEW suite_rates AS
-- One row per model and group of problems: how its suites parse, and fare against the reference.
WITH by_metric AS (
    SELECT
        model, library, perturbation_type, problems,
        map(list(metric), list(total::BIGINT)) AS totals,
        map(list(metric), list(estimate)) AS rate,
        map(list(metric), list(ci_lo)) AS lo,
        map(list(metric), list(ci_hi)) AS hi
    FROM suite_estimates
    WHERE job = 'faithfulness'
    GROUP BY ALL
)

SELECT
    model,
    library,
    perturbation_type,
    problems,
    nullif(totals['parse_rate'], 0) AS suites,
    totals['phi_parsed'] AS parsed,
    totals['assertion_pass_rate'] AS tests,
    rate['parse_rate'] AS parse_rate,
    lo['parse_rate'] AS parse_rate_lo,
    hi['parse_rate'] AS parse_rate_hi,
    rate['assertion_pass_rate'] AS assertion_pass_rate,
    lo['assertion_pass_rate'] AS assertion_pass_rate_lo,
    hi['assertion_pass_rate'] AS assertion_pass_rate_hi,
    rate['phi_parsed'] AS phi_parsed,
    lo['phi_parsed'] AS phi_parsed_lo,
    hi['phi_parsed'] AS phi_parsed_hi,
    rate['phi_all'] AS phi_all,
    lo['phi_all'] AS phi_all_lo,
    hi['phi_all'] AS phi_all_hi
FROM by_metric
ORDER BY model, perturbation_type <> 'all', library <> 'all', library, perturbation_type;
