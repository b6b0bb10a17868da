//! What is cut from messages and logs, and what is left.
#![allow(clippy::unwrap_used)]

use firesteel_objects::finding::quoted;
use firesteel_spark::redact::Redactor;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

/// In `marked`, each part between « and » must be cut, and nothing else.
#[track_caller]
fn assert_cuts(redactor: &Redactor, marked: &str) {
    let parts = marked.split(['«', '»']).enumerate();
    let wanted: String = parts.map(|(index, part)| if index % 2 == 1 { "[redacted]" } else { part }).collect();
    assert_eq!(redactor.clean(&marked.replace(['«', '»'], "")), wanted);
}

#[test]
fn what_looks_like_a_secret_is_cut_whole() {
    for marked in [
        r#"a.password=«x», "token": «"y z"» --api-key «k» Bearer «0123456789abcdef0»"#,
        "token: Bearer «short» ;PWD=«hunter22»;x=1 jdbc:oracle:thin:scott/«tiger»@db",
        "spark.redis.auth=«a» es.net.http.auth.pass=«b» DB_PASS=«c» https://a/b?sv=1&sig=«d»",
        "a.provider.password=«a» app.secrets.db.password=«b» KEYSTORE_FILE_PASSWORD=«c» dbPwd=«d» DB_PASS_PROD=«e»",
        "(spark.a.password,«with (brackets), and spaces»)\n(spark.app.name,pi)",
        "Array((spark.a.secret,«a»), (spark.b,c))",
        "s3a://key:«12/ab+c»@bucket postgres://me:«2024;pw»@host",
        "s3a://key:«a/b+c»@bucket/file postgres://user:«p@ss:w/rd»@host:5432/db redis://:«a»@host",
        r#"PlainLoginModule required username="me" password=«"two words"»;"#,
        r#"Invalid value: "required password=«\"two words\"»;""#,
        "password=«'never closed, so to the end»\nof the line",
    ] {
        assert_cuts(&Redactor::default(), marked);
    }
}

#[test]
fn the_names_of_secrets_and_ordinary_words_are_left() {
    for harmless in [
        r#"secret "database" not found; InvalidTokenException: expired; bypass=1; author=me"#,
        "spark.authenticate=true automountServiceAccountToken: false secretName: keys Basic usage",
        "abfss://container@account.dfs.core.windows.net/a spark://Driver@host:7078 https://host:443/a",
        "hdfs://nn:8020/user/me@REALM/f jdbc:postgresql://h:5432/db?user=me@srv (auth:KERBEROS) http://auth:8080/",
        "fs.s3a.aws.credentials.provider=a.B spark.kubernetes.driver.secrets.my-secret=/mnt TOKEN_FILE=/a",
        "docker-pullable://registry:5000/spark@sha256:0123",
    ] {
        assert_cuts(&Redactor::default(), harmless);
    }
}

#[test]
fn the_values_that_a_spec_marks_are_cut_wherever_they_stand() {
    let spec = json!({
        "sparkConf": {
            "spark.redaction.regex": "(?i)pin",
            "spark.card.pin": "11223344",
            "spark.es.net.http.auth.pass": "of-elastic",
            "spark.redis.auth": "of-redis",
            "spark.db.password": "abc",
            "spark.token.renewal.ratio": "1",
            "spark.kubernetes.driver.secrets.database": "/mounted/here",
            "spark.driver.extraJavaOptions": "-Xss1m -Dapi.token=of-the-jvm",
            "spark.kafka.sasl.jaas.config": r#"Plain required username="me" password="two words";"#,
            "spark.url": "postgres://me:p@ss/word@host/db",
        },
        "arguments": ["--password", "of-a-flag", "--day", "sunday"],
        "driver": {"env": [{"name": "API_KEY", "value": "of-the-env"}, {"name": "DAY", "value": "monday"}]},
        "volumes": [{"secret": {"secretName": "database"}}],
    });
    let marked =
        "«11223344» «of-elastic» «of-redis» '«abc»' «of-the-jvm» «two words» «p@ss/word» «of-a-flag» «of-the-env»";
    assert_cuts(&Redactor::of(&spec), marked);
    assert_cuts(&Redactor::of(&json!({"template": spec})), marked);
    assert_cuts(&Redactor::of(&spec), "abcdef exited 1 at /mounted/here on sunday and monday, for lack of database");
}

#[test]
fn a_secret_with_separators_in_it_is_cut_whole() {
    let spec = json!({"sparkConf": {"spark.driver.extraJavaOptions": "-Dssl.keyStorePassword=Ab3&x;9)zQ -Xss1m"}});
    assert_cuts(&Redactor::of(&spec), "-Dssl.keyStorePassword=«Ab3&x;9)zQ» -Xss1m, or «Ab3&x;9)zQ»");
}

#[test]
fn a_very_short_value_does_not_blank_numbers_and_words() {
    let spec = json!({"arguments": ["--max-tokens", "137", "--password", "1"], "env": {"PARTITION_KEY": "id"}});
    assert_cuts(&Redactor::of(&spec), r#"exit code 1 or 137 of id, but "«1»" is invalid"#);
}

#[test]
fn a_quotation_that_is_cut_inside_a_secret_does_not_show_its_start() {
    let url = format!("postgres://me:{}@host", "0123456789".repeat(15));
    let cleaned = Redactor::of(&json!({"url": url})).clean(&format!("{} is invalid", quoted(&url)));
    assert_eq!(cleaned, "\"postgres://me:[redacted]\"… is invalid");
}

#[test]
fn a_refusal_loses_arguments_and_variables_but_not_sparks_own() {
    let env = json!([
        {"name": "SPARK_CONF_DIR", "value": "/opt/spark/conf"},
        {"name": "SPARK_LOCAL_DIRS", "value": "/var/data"},
        {"name": "OF_A_TEMPLATE", "value": "of-a-template"},
        {"name": "FROM_A_SECRET", "valueFrom": {"secretKeyRef": {"name": "database"}}},
    ]);
    let pod = json!({"spec": {"containers": [{"env": env, "args": ["driver"]}]}});
    let spec = json!({"driverArgs": ["an-argument"], "sparkConf": {"spark.executorEnv.A": "of-the-conf"}});
    let marked =
        "«an-argument» «of-the-conf» «of-a-template» in /opt/spark/conf, /var/data of the driver FROM_A_SECRET";
    assert_cuts(&Redactor::of_launch(&spec, Some(&pod)), marked);
}

#[test]
fn a_pattern_that_cannot_be_run_hides_more_and_not_less() {
    let of_java = json!({"sparkConf": {"spark.redaction.regex": "pin(?!g)", "spark.pin": "11223344"}});
    assert_cuts(&Redactor::of(&of_java), "«11223344»");
    let conf = json!({"spark.redaction.regex": "pin", "spark.a": "searched", "spark.b": "b".repeat(16_355), "spark.c": "not-searched"});
    assert_cuts(&Redactor::of(&json!({"sparkConf": conf})), "searched, and «not-searched»");
}

#[test]
fn a_long_text_is_cut_short_without_showing_the_start_of_a_secret() {
    let redactor = Redactor::of(&json!({"password": "0123456789"}));
    let cleaned = redactor.clean(&format!("{}0123456789", "a".repeat(4090)));
    assert_eq!(cleaned.trim_start_matches('a'), "[redacted]…");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, cases: 300, ..Config::default() })]

    #[test]
    fn a_secret_of_the_spec_never_shows(secret in "[!-~é]{12,200}", before in "\\PC{0,20}", after in "\\PC{0,20}") {
        let redactor = Redactor::of(&json!({"hadoopConf": {"fs.s3a.secret.key": secret}}));
        for shown in [secret.clone(), quoted(&secret), Value::from(&*secret).to_string()] {
            let start = String::from_iter(shown.trim_start_matches('"').chars().take(12));
            let cleaned = redactor.clean(&format!("{before}{shown}{after}"));
            prop_assert!(!cleaned.contains(&start), "{}", cleaned);
        }
    }

    #[test]
    fn a_line_of_any_length_keeps_all_but_its_secrets(secret in "[a-zé]{12,900}", before in 0..5000_usize, gap in 1..3000_usize) {
        let redactor = Redactor::of(&json!({"password": secret}));
        let line = |middle: &str| ["ß".repeat(before), "ß".repeat(gap), ".".to_owned()].join(middle);
        prop_assert_eq!(redactor.clean_whole(&line(&secret)), line("[redacted]"));
    }

    #[test]
    fn the_search_finds_what_a_plain_one_would(secrets in prop::collection::vec("[abé]{6,8}", 0..60), text in "[abé]{0,80}") {
        let mut hidden = vec![false; text.len()];
        for (secret, (at, _)) in secrets.iter().flat_map(|secret| text.char_indices().map(move |place| (secret, place))) {
            if text[at..].starts_with(secret) {
                hidden[at..at + secret.len()].fill(true);
            }
        }
        let left = String::from_iter(text.char_indices().filter(|(at, _)| !hidden[*at]).map(|(_, character)| character));
        prop_assert_eq!(Redactor::of(&json!({"password": secrets})).clean(&text).replace("[redacted]", ""), left);
    }

    #[test]
    fn any_text_keeps_its_lines(text in "(\\PC|\n|\"|\\\\|'|=|:|://|@|\\(|,|\\)|--|token|Bearer |jdbc:oracle:|/){0,40}") {
        prop_assert_eq!(Redactor::default().clean(&text).matches('\n').count(), text.matches('\n').count());
    }
}
