//! Assumes a role, through AWS's Security Token Service.

use anyhow::{Context, Result};
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::client::HttpClient;
use url::Url;

use super::Bucket;
use super::address::{aws_endpoint, checked_region, region_of_sdk};
use crate::stores::settings::{Lookup, Setting};
use crate::stores::token;
use crate::stores::transport::xml_field;

pub struct Role {
    pub arn: Setting,
    pub session: Option<Setting>,
    /// The request's other parameters.
    pub details: Vec<(&'static str, String)>,
    /// Whether Hadoop's settings name the role, and so may name the service too.
    pub is_hadoops: bool,
}

impl Role {
    /// Without a `caller`, the details must hold a web identity token.
    pub async fn assume(
        &self,
        bucket: &Bucket,
        client: &HttpClient,
        caller: Option<&AwsCredential>,
    ) -> Result<AwsCredential> {
        let (url, region) = service(bucket, self.is_hadoops)?;
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || ",.@-".contains(letter);
        let user = format!("{:-<2.64}", bucket.settings.user.replace(|letter| !is_allowed(letter), "-"));
        let mut form = vec![
            ("Action", if caller.is_some() { "AssumeRole" } else { "AssumeRoleWithWebIdentity" }),
            ("Version", "2011-06-15"),
            ("RoleArn", &self.arn.value),
            ("RoleSessionName", self.session.as_ref().map_or(&user, |session| &session.value)),
        ];
        form.extend(self.details.iter().map(|(name, value)| (*name, value.as_str())));
        let mut request = token::post(&url, &form)?;
        request.headers_mut().extend(bucket.custom_headers("sts")?);
        if let Some(caller) = caller {
            AwsAuthorizer::new(caller, "sts", &region).try_authorize(&mut request, None)?;
        }
        let assumed = async {
            let answer = token::ask(client, request).await?;
            let field = |name| {
                xml_field(&answer, name).filter(|text| token::is_printable(text)).context("the answer holds no keys")
            };
            let token = Some(field("SessionToken")?);
            anyhow::Ok(AwsCredential { key_id: field("AccessKeyId")?, secret_key: field("SecretAccessKey")?, token })
        };
        assumed.await.map_err(|error| self.arn.error(format_args!("cannot assume the role: {error}")))
    }
}

/// The service's URL, and the region to sign for.
fn service(bucket: &Bucket, is_hadoops: bool) -> Result<(Url, String)> {
    const SETTING: &str = "assumed.role.sts.endpoint";
    if is_hadoops && let Some(endpoint) = bucket.text(SETTING)?.filter(|endpoint| !endpoint.is("sts.amazonaws.com")) {
        let region = bucket.required("assumed.role.sts.endpoint.region", &endpoint)?;
        return Ok((endpoint.url("https")?, checked_region(&region)?));
    }
    let region = match region_of_sdk(bucket)? {
        None => bucket.text("endpoint.region")?.as_ref().map(checked_region).transpose()?,
        found => found,
    };
    let region = region.unwrap_or_else(|| "us-east-1".to_owned());
    let url =
        match ["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"].into_iter().find_map(|name| bucket.variable_named(name)) {
            Some(variable) => variable.url("https")?,
            None => aws_endpoint("sts", &region, "AWS_ENDPOINT_URL_STS")?,
        };
    Ok((url, region))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stores::settings::for_test;

    #[test]
    fn the_service_is_the_named_one_or_the_regions() {
        let named = "fs.s3a.assumed.role.sts.endpoint=sts.test fs.s3a.assumed.role.sts.endpoint.region=eu-west-1";
        for (conf, environment, expected) in [
            ("", "", "https://sts.us-east-1.amazonaws.com/ us-east-1"),
            ("", "AWS_REGION=cn-north-1", "https://sts.cn-north-1.amazonaws.com.cn/ cn-north-1"),
            (named, "AWS_REGION=cn-north-1 AWS_ENDPOINT_URL_STS=other.test", "https://sts.test/ eu-west-1"),
        ] {
            let (url, region) = service(&Bucket::new("jobs", &for_test(conf, environment)), true).unwrap();
            assert_eq!(format!("{url} {region}"), expected);
        }
    }
}
