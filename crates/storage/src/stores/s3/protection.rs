//! How an object is stored: its encryption, its ACL and its storage class.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};
use object_store::aws::{AmazonS3Builder, Checksum};

use super::Bucket;
use crate::stores::settings::{Lookup, Setting};

const ACLS: [(&str, &str); 8] = [
    ("Private", "private"),
    ("PublicRead", "public-read"),
    ("PublicReadWrite", "public-read-write"),
    ("AuthenticatedRead", "authenticated-read"),
    ("AwsExecRead", "aws-exec-read"),
    ("BucketOwnerRead", "bucket-owner-read"),
    ("BucketOwnerFullControl", "bucket-owner-full-control"),
    ("LogDeliveryWrite", "log-delivery-write"),
];

/// The headers that the library does not send.
#[derive(Debug, Default)]
pub struct Headers {
    pub always: HeaderMap,
    /// These go on the request that creates an object, and S3 refuses them on its parts.
    pub on_create: HeaderMap,
}

pub fn apply(bucket: &Bucket, builder: AmazonS3Builder) -> Result<(AmazonS3Builder, Headers)> {
    let mut headers = Headers { always: bucket.custom_headers("s3")?, ..Headers::default() };
    if bucket.flag("requester.pays.enabled", false)? {
        headers.always.insert("x-amz-request-payer", HeaderValue::from_static("requester"));
    }
    if let Some(acl) = bucket.text("acl.default")? {
        let known = ACLS.into_iter().find(|(name, header)| acl.is(name) || acl.is(header));
        let (_, header) = known.ok_or_else(|| acl.is_not("a canned ACL such as Private or BucketOwnerFullControl"))?;
        headers.on_create.insert("x-amz-acl", HeaderValue::from_static(header));
    }
    if let Some(class) = bucket.text("create.storage.class")? {
        headers
            .on_create
            .insert("x-amz-storage-class", Setting { value: class.value.to_uppercase(), ..class }.header()?);
    }
    if let Some(encoding) = bucket.text("object.content.encoding")? {
        headers.on_create.insert("content-encoding", encoding.header()?);
    }
    let mut builder = encrypt(bucket, builder, &mut headers.on_create)?;
    // A bucket with Object Lock wants a checksum, and takes any kind.
    if bucket.text("create.checksum.algorithm")?.is_some_and(|algorithm| !algorithm.is("none")) {
        builder = builder.with_checksum_algorithm(Checksum::SHA256);
    }
    Ok((builder, headers))
}

/// A bucket's own setting wins under either name, and then the new name wins over the old.
fn renamed(bucket: &Bucket, new: &str, old: &str) -> Result<Option<Setting>> {
    let mut keys = [new, old].map(|name| bucket.keys_for(name)).concat();
    keys.sort_by_key(|key| !key.starts_with("fs.s3a.bucket."));
    Ok(bucket.first_of(keys)?.filter(|setting| !setting.value.is_empty()))
}

fn encrypt(bucket: &Bucket, builder: AmazonS3Builder, on_create: &mut HeaderMap) -> Result<AmazonS3Builder> {
    let Some(method) = renamed(bucket, "encryption.algorithm", "server-side-encryption-algorithm")? else {
        return Ok(builder);
    };
    let key = renamed(bucket, "encryption.key", "server-side-encryption.key")?;
    let header = match (method.value.to_uppercase().as_str(), &key) {
        ("AES256", None) => "AES256",
        ("AES256", Some(key)) => return Err(key.error("AES256 takes no key; remove it, or use SSE-KMS")),
        ("SSE-KMS", _) => "aws:kms",
        ("DSSE-KMS", _) => "aws:kms:dsse",
        ("SSE-C", None) => return Err(method.error("SSE-C needs fs.s3a.encryption.key; set that too")),
        ("SSE-C", Some(key)) => {
            let is_valid = BASE64_STANDARD.decode(&key.value).is_ok_and(|bytes| bytes.len() == 32);
            ensure!(is_valid, key.error("it is not a key of 32 bytes in base64"));
            return Ok(builder.with_ssec_encryption(&key.value));
        }
        ("CSE-KMS" | "CSE-CUSTOM", _) => return Err(method.needs_jvm("use SSE-KMS, or put the file in the image")),
        // The value is not shown, since a key may have been put here by mistake.
        _ => return Err(method.error("it names no method; write AES256, SSE-KMS, DSSE-KMS or SSE-C")),
    };
    on_create.insert("x-amz-server-side-encryption", HeaderValue::from_static(header));
    if let Some(key) = key {
        on_create.insert("x-amz-server-side-encryption-aws-kms-key-id", key.header()?);
    }
    if let Some(context) = bucket.text("encryption.context")?.filter(|_| header != "AES256") {
        let json = serde_json::to_vec(&context.pairs()?.into_iter().collect::<BTreeMap<_, _>>())?;
        on_create.insert("x-amz-server-side-encryption-context", BASE64_STANDARD.encode(json).try_into()?);
    }
    Ok(builder)
}
