//! Where a bucket is: its endpoint, its region, and whether its name goes in the host or the path.

use anyhow::{Result, ensure};
use firesteel_spark::Rules;
use url::{Host, Position, Url};

use super::Bucket;
use super::profile::Profiles;
use crate::stores::settings::{Lookup, Setting};

const VARIABLES: [&str; 2] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"];

#[derive(Debug)]
pub struct Address {
    bucket: String,
    /// Without one, the region chooses among AWS's own.
    endpoint: Option<Url>,
    /// The region to try first.
    pub region: String,
    /// Whether the store may name another region.
    pub may_move: bool,
    is_path_style: bool,
    is_fips: bool,
}

impl Address {
    pub fn of(bucket: &Bucket) -> Result<Self> {
        let scheme = if bucket.flag("connection.ssl.enabled", true)? { "https" } else { "http" };
        let named = bucket.text("endpoint")?;
        let endpoint = match &named {
            // The central endpoint stands for whichever region has the bucket.
            Some(endpoint) if endpoint.value.ends_with("s3.amazonaws.com") => None,
            Some(endpoint) => Some(endpoint.url(scheme)?),
            None => endpoint_of_sdk(bucket)?.map(|endpoint| endpoint.url("https")).transpose()?,
        };
        let region = match bucket.first_of(bucket.keys_for("endpoint.region"))? {
            Some(region) if !region.value.is_empty() => Some(checked_region(&region)?),
            given => match named.zip(endpoint.as_ref()).and_then(|(named, url)| region_in(&named.value, url.domain()?))
            {
                // An empty region asks for the SDK's own search.
                None if given.is_some() => region_of_sdk(bucket)?,
                found => found,
            },
        };
        // Spark 3.5 comes with Hadoop 3.3, and Hadoop 3.4 changed its first guess.
        let guess = if bucket.settings.rules == Rules::V3_5 { "us-east-1" } else { "us-east-2" };
        let is_fips = bucket.flag("endpoint.fips", false)?;
        ensure!(
            !is_fips || endpoint.is_none(),
            "fs.s3a.endpoint.fips: it cannot go with an endpoint; remove one of them"
        );
        Ok(Self {
            bucket: bucket.name.clone(),
            endpoint,
            region: region.unwrap_or_else(|| guess.to_owned()),
            may_move: bucket.flag("cross.region.access.enabled", true)?,
            is_path_style: bucket.flag("path.style.access", false)?,
            is_fips,
        })
    }

    /// The bucket's URL, with no final slash.
    pub fn url(&self, region: &str) -> Result<String> {
        let endpoint = match &self.endpoint {
            Some(endpoint) => endpoint.clone(),
            None => aws_endpoint(if self.is_fips { "s3-fips" } else { "s3" }, region, "fs.s3a.endpoint")?,
        };
        let (scheme, bucket) = (endpoint.scheme(), &self.bucket);
        let rest = endpoint[Position::BeforeHost..Position::AfterPath].trim_end_matches('/');
        Ok(match self.is_in_host(&endpoint) {
            true => format!("{scheme}://{bucket}.{rest}"),
            false => format!("{scheme}://{rest}/{bucket}"),
        })
    }

    /// Whether the bucket's name is put before the host of a store other than AWS, where often no such host exists.
    pub fn makes_up_a_host(&self) -> bool {
        self.endpoint.as_ref().is_some_and(|endpoint| self.is_in_host(endpoint))
    }

    fn is_in_host(&self, endpoint: &Url) -> bool {
        let is_label = |label: &str| (3..=63).contains(&label.len()) && is_plain_word(label);
        // A certificate's wildcard covers one label, so a name with dots goes in the host only without TLS.
        let fits = match endpoint.scheme() {
            "http" => {
                let is_address = self.bucket.parse::<std::net::Ipv4Addr>().is_ok();
                !is_address && is_label(&self.bucket.replace('.', "0")) && self.bucket.split('.').all(is_plain_word)
            }
            _ => is_label(&self.bucket),
        };
        fits && !self.is_path_style && matches!(endpoint.host(), Some(Host::Domain(_)))
    }
}

fn is_plain_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    !text.is_empty() && !text.starts_with('-') && !text.ends_with('-') && text.bytes().all(is_allowed)
}

/// A region becomes part of a host and of a header.
pub fn is_region(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub fn checked_region(region: &Setting) -> Result<String> {
    ensure!(is_region(&region.value), region.is_not("a region such as eu-west-1"));
    Ok(region.value.clone())
}

/// `setting` is where the user can name an endpoint that is not known here.
pub fn aws_endpoint(service: &str, region: &str, setting: &str) -> Result<Url> {
    let is_known = !region.contains("-iso") && !region.starts_with("eusc-");
    ensure!(is_known, "the endpoint of the region {region} is not known; set {setting}");
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    Ok(Url::parse(&format!("https://{service}.{region}.amazonaws.com{country}"))?)
}

/// The endpoint that AWS's SDK finds by itself when Hadoop names none.
fn endpoint_of_sdk(bucket: &Bucket) -> Result<Option<Setting>> {
    if bucket.settings.rules == Rules::V3_5 {
        return bucket.refuse_variables(&VARIABLES, "", "fs.s3a.endpoint").map(|()| None);
    }
    if let Some(variable) = VARIABLES.into_iter().find_map(|name| bucket.variable_named(name)) {
        return Ok(Some(variable));
    }
    let (profiles, name) = Profiles::of_sdk(bucket)?;
    if let Some(services) = profiles.get(&name, "services") {
        return Err(services.needs_jvm("set fs.s3a.endpoint"));
    }
    Ok(profiles.get(&name, "endpoint_url"))
}

pub fn region_of_sdk(bucket: &Bucket) -> Result<Option<String>> {
    let region = match bucket.variable_named("AWS_REGION") {
        None => Profiles::of_sdk(bucket).map(|(profiles, name)| profiles.get(&name, "region"))?,
        variable => variable,
    };
    region.as_ref().map(checked_region).transpose()
}

/// Finds the region in endpoints such as `s3.eu-west-1.amazonaws.com` and `s3.fr-par.scw.cloud`.
///
/// Outside AWS, Hadoop searches the text as it is written, and so finds none in `https://s3.example.com`.
fn region_in(text: &str, host: &str) -> Option<String> {
    let of_aws = host.strip_suffix(".amazonaws.com").or(host.strip_suffix(".amazonaws.com.cn"));
    let region = match of_aws {
        Some(front) => {
            let last = front.trim_end_matches(".vpce").rsplit('.').next()?;
            match last.trim_start_matches("s3-").trim_start_matches("fips-") {
                "s3" | "external-1" => "us-east-1",
                "accelerate" | "dualstack" => return None,
                region => region,
            }
        }
        None => {
            let starts = text.rmatch_indices("s3").map(|(at, _)| at);
            let mut rests = starts.filter(|at| *at == 0 || text[..*at].ends_with('.')).map(|at| &text[at + 2..]);
            rests.find_map(|rest| Some(rest.strip_prefix(['.', '-'])?.split_once('.')?.0))?
        }
    };
    is_region(region).then(|| region.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stores::settings::for_test;

    fn address(bucket: &str, conf: &str, environment: &str, rules: Rules) -> String {
        let conf: String = conf.split_whitespace().map(|pair| format!("fs.s3a.{pair} ")).collect();
        let mut settings = for_test(&conf, environment);
        settings.rules = rules;
        let found = Address::of(&Bucket::new(bucket, &settings))
            .and_then(|it| Ok(format!("{} {}", it.url(&it.region)?, it.region)));
        found.unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn the_settings_give_the_url_and_the_region() {
        for (bucket, conf, expected) in [
            ("jobs", "", "https://jobs.s3.us-east-2.amazonaws.com us-east-2"),
            ("jobs", "connection.ssl.enabled=false", "https://jobs.s3.us-east-2.amazonaws.com us-east-2"),
            (
                "jobs",
                "endpoint=s3.amazonaws.com endpoint.region=eu-west-1",
                "https://jobs.s3.eu-west-1.amazonaws.com eu-west-1",
            ),
            ("jobs", "endpoint.region=cn-north-1", "https://jobs.s3.cn-north-1.amazonaws.com.cn cn-north-1"),
            ("jobs", "endpoint.fips=true", "https://jobs.s3-fips.us-east-2.amazonaws.com us-east-2"),
            ("a.b.c", "", "https://s3.us-east-2.amazonaws.com/a.b.c us-east-2"),
            ("jobs", "endpoint=s3.eu-west-3.amazonaws.com", "https://jobs.s3.eu-west-3.amazonaws.com eu-west-3"),
            ("jobs", "endpoint=store.test:9000/base/", "https://jobs.store.test:9000/base us-east-2"),
            ("jobs", "endpoint=store.test path.style.access=TRUE", "https://store.test/jobs us-east-2"),
            ("jobs", "endpoint=10.0.0.1:9000 connection.ssl.enabled=false", "http://10.0.0.1:9000/jobs us-east-2"),
            ("a.b.c", "endpoint=http://store.test", "http://a.b.c.store.test us-east-2"),
            ("my_jobs", "endpoint=http://store.test", "http://store.test/my_jobs us-east-2"),
            (
                "jobs",
                "endpoint=a.test bucket.jobs.endpoint=b.test bucket.other.endpoint=c.test",
                "https://jobs.b.test us-east-2",
            ),
            ("jobs", "endpoint=a.test bucket.jobs.endpoint=", "https://jobs.s3.us-east-2.amazonaws.com us-east-2"),
        ] {
            assert_eq!(address(bucket, conf, "AWS_REGION=ap-south-1", Rules::V4_2), expected, "{conf}");
        }
    }

    #[test]
    fn the_environment_counts_only_where_the_sdk_reads_it() {
        let environment = "AWS_REGION=ap-south-1 AWS_ENDPOINT_URL_S3=http://s3.test AWS_ENDPOINT_URL=http://all.test";
        assert_eq!(address("jobs", "endpoint.region=", environment, Rules::V4_0), "http://jobs.s3.test ap-south-1");
        assert_eq!(address("jobs", "endpoint=a.test", environment, Rules::V3_5), "https://jobs.a.test us-east-1");
        assert!(address("jobs", "", environment, Rules::V3_5).starts_with("AWS_ENDPOINT_URL_S3: "));
    }

    #[test]
    fn a_host_may_name_its_region() {
        for (host, region) in [
            ("s3-eu-west-1.amazonaws.com", Some("eu-west-1")),
            ("s3.dualstack.eu-west-1.amazonaws.com", Some("eu-west-1")),
            ("s3-fips.us-gov-west-1.amazonaws.com", Some("us-gov-west-1")),
            ("s3.cn-northwest-1.amazonaws.com.cn", Some("cn-northwest-1")),
            ("bucket.vpce-1a2b.s3.us-west-2.vpce.amazonaws.com", Some("us-west-2")),
            ("s3.fr-par.scw.cloud", Some("fr-par")),
            ("s3.us-west-004.backblazeb2.com", Some("us-west-004")),
            ("minio.storage.svc", None),
            ("mys3.example.com", None),
            ("https://s3.example.com", None),
            ("https://s3.eu-west-3.amazonaws.com", Some("eu-west-3")),
        ] {
            assert_eq!(region_in(host, host.trim_start_matches("https://")).as_deref(), region, "{host}");
        }
    }

    #[test]
    fn any_endpoint_gives_a_url_that_can_be_signed_or_an_error_by_name() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["s3", ".", "-", "amazonaws.com", "http://", ":", "9", "/", "é", "@", "[", "?", "#", "a", "{"];
        for _ in 0..2000 {
            let endpoint: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let found = address("jobs", &format!("endpoint={endpoint}"), "", Rules::V4_2);
            let url = found.split(' ').next().unwrap();
            assert!(
                url == "fs.s3a.endpoint:" || Url::parse(url).is_ok() && url.parse::<http::Uri>().is_ok(),
                "{endpoint}: {found}"
            );
        }
    }
}
