//! Verifies an ID token, and names its holder as the API server would under the same settings.

use firesteel_client::Identity;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;

use crate::problem::Problem;

/// How far the provider's clock may be from ours.
const SKEW_SECONDS: u64 = 10;
/// Kubernetes keeps such names for itself, and grants them rights of its own accord.
const RESERVED: &str = "system:";

/// These mean what the API server's flags `--oidc-*` do.
pub struct Oidc {
    pub issuer_url: String,
    pub client_id: String,
    /// The certificates, in PEM form, that are trusted in place of the system's.
    pub authorities: Option<Vec<u8>>,
    pub username_claim: String,
    pub username_prefix: Option<String>,
    pub groups_claim: Option<String>,
    pub groups_prefix: String,
    pub required_claims: Vec<(String, String)>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// No key that we know has signed the token.
    Signature,
    Time,
    /// The token is genuine, and a new login would bring the same claims.
    Claims(String),
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Signature => Self::unauthorized("This ID token is not one that the provider has signed."),
            Refusal::Time => Self::unauthorized("This ID token has expired, or is not valid yet. Sign in again."),
            Refusal::Claims(why) => Self::forbidden(format!("Your login cannot be used, since {why}.")),
        }
    }
}

/// The texts of a claim that holds one or a list of them.
fn texts(claim: &Value) -> Option<Vec<&str>> {
    match claim {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(vec![text]),
        _ => claim.as_array()?.iter().map(Value::as_str).collect(),
    }
}

impl Oidc {
    /// Whether the token claims to be for this page. That only says who must verify it: we, or the API server.
    pub(super) fn is_addressee_of(&self, token: &str) -> bool {
        jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token).is_ok_and(|claims| {
            claims["iss"] == *self.issuer_url
                && texts(&claims["aud"]).is_some_and(|all| all.contains(&&*self.client_id))
        })
    }

    pub(super) fn identify(&self, token: &str, keys: &[Jwk]) -> Result<Identity, Refusal> {
        let header = jsonwebtoken::decode_header(token).map_err(|_| Refusal::Signature)?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer_url]);
        validation.set_audience(&[&self.client_id]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        (validation.validate_nbf, validation.leeway) = (true, SKEW_SECONDS);
        let is_meant = |key: &&Jwk| {
            (header.kid.is_none() || key.common.key_id == header.kid)
                && key.common.public_key_use != Some(PublicKeyUse::Encryption)
        };
        let keys = keys.iter().filter(is_meant).filter_map(|key| DecodingKey::from_jwk(key).ok());
        // The keys are public, so anyone could sign with one that is taken for a shared secret.
        for key in keys.filter(|key| key.family() != AlgorithmFamily::Hmac && key.family() == header.alg.family()) {
            match jsonwebtoken::decode::<Value>(token, &key, &validation).map_err(|error| error.into_kind()) {
                Ok(verified) => return self.identity(&verified.claims).map_err(Refusal::Claims),
                Err(ErrorKind::ExpiredSignature | ErrorKind::ImmatureSignature) => return Err(Refusal::Time),
                Err(_) => {}
            }
        }
        Err(Refusal::Signature)
    }

    fn identity(&self, claims: &Value) -> Result<Identity, String> {
        let (claim, is_email) = (&self.username_claim, self.username_claim == "email");
        let name = claims[claim].as_str().filter(|name| !name.is_empty());
        let name = name.ok_or(format!("it has no claim {claim} to name you by"))?;
        if is_email && claims.get("email_verified").is_some_and(|verified| *verified != true) {
            return Err("its email address is not verified".to_owned());
        }
        if let Some((claim, value)) = self.required_claims.iter().find(|(claim, value)| claims[claim] != **value) {
            return Err(format!("its claim {claim} is not {value:?}"));
        }
        let groups = match &self.groups_claim {
            Some(claim) => texts(&claims[claim]).ok_or(format!("its claim {claim} is not a list of names"))?,
            None => Vec::new(),
        };
        let prefix = match self.username_prefix.as_deref() {
            Some("-") => String::new(),
            None | Some("") if is_email => String::new(),
            None | Some("") => format!("{}#", self.issuer_url),
            Some(prefix) => prefix.to_owned(),
        };
        let prefixed = |prefix: &str, name: &str| match format!("{prefix}{name}") {
            whole if name.starts_with(RESERVED) || whole.starts_with(RESERVED) => {
                Err(format!("it has the name {name:?}, and those that start with {RESERVED} are Kubernetes' own"))
            }
            whole => Ok(whole),
        };
        let groups = groups.into_iter().map(|group| prefixed(&self.groups_prefix, group));
        let groups = groups.chain([Ok("system:authenticated".to_owned())]).collect::<Result<_, _>>()?;
        Ok(Identity { username: prefixed(&prefix, name)?, groups, ..Identity::default() })
    }
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use jsonwebtoken::{Algorithm, EncodingKey, Header, get_current_timestamp};
    use serde_json::json;

    use super::*;

    /// An Ed25519 key in PKCS#8 is this header and any 32 bytes.
    fn key(seed: u8) -> EncodingKey {
        let header = [48, 46, 2, 1, 0, 48, 5, 6, 3, 43, 101, 112, 4, 34, 4, 32];
        EncodingKey::from_ed_der(&[&header[..], &[seed; 32]].concat())
    }

    fn settings() -> Oidc {
        Oidc {
            issuer_url: "https://login.example".to_owned(),
            client_id: "page".to_owned(),
            authorities: None,
            username_claim: "email".to_owned(),
            username_prefix: None,
            groups_claim: Some("groups".to_owned()),
            groups_prefix: "oidc:".to_owned(),
            required_claims: vec![("hd".to_owned(), "example".to_owned())],
        }
    }

    fn token(algorithm: Algorithm, key: &EncodingKey, changes: Value) -> String {
        let mut claims = json!({
            "iss": "https://login.example", "aud": ["other", "page"], "exp": get_current_timestamp() + 3600,
            "sub": "7", "email": "a@example", "groups": ["web"], "hd": "example",
        });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        jsonwebtoken::encode(&Header::new(algorithm), &claims, key).unwrap()
    }

    fn identify(settings: &Oidc, token: &str) -> Result<String, Refusal> {
        let shared = json!({"kty": "oct", "k": "c2VjcmV0"});
        let own = |seed| Jwk::from_encoding_key(&key(seed), Algorithm::EdDSA).unwrap();
        let who = settings.identify(token, &[serde_json::from_value(shared).unwrap(), own(0), own(1)])?;
        Ok(format!("{} {}", who.username, who.groups.join(" ")))
    }

    fn signed(changes: Value) -> String {
        token(Algorithm::EdDSA, &key(1), changes)
    }

    #[test]
    fn names_get_the_prefixes_that_the_api_server_would_give_them() {
        for (claim, prefix, name) in [
            ("email", None, "a@example"),
            ("email", Some("oidc:"), "oidc:a@example"),
            ("sub", None, "https://login.example#7"),
            ("sub", Some("-"), "7"),
        ] {
            let (username_claim, username_prefix) = (claim.to_owned(), prefix.map(str::to_owned));
            let who = identify(&Oidc { username_claim, username_prefix, ..settings() }, &signed(json!({})));
            assert_eq!(who, Ok(format!("{name} oidc:web system:authenticated")));
        }
        let one_group = signed(json!({"groups": "a b", "email_verified": true}));
        assert_eq!(identify(&settings(), &one_group).unwrap(), "a@example oidc:a b system:authenticated");
        let without_groups = identify(&Oidc { groups_claim: None, ..settings() }, &one_group);
        assert_eq!(without_groups.unwrap(), "a@example system:authenticated");
    }

    #[test]
    fn a_token_that_is_not_for_us_not_current_or_not_the_providers_is_refused() {
        let now = get_current_timestamp();
        let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", signed(json!({})).split('.').nth(1).unwrap());
        for (token, refusal) in [
            (signed(json!({"exp": now - 60})), Refusal::Time),
            (signed(json!({"nbf": now + 600})), Refusal::Time),
            (signed(json!({"exp": null})), Refusal::Signature),
            (signed(json!({"aud": "other"})), Refusal::Signature),
            (signed(json!({"aud": null})), Refusal::Signature),
            (signed(json!({"iss": "https://login.example/"})), Refusal::Signature),
            (token(Algorithm::EdDSA, &key(2), json!({})), Refusal::Signature),
            (token(Algorithm::HS256, &EncodingKey::from_secret(b"secret").unwrap(), json!({})), Refusal::Signature),
            (unsigned, Refusal::Signature),
        ] {
            assert_eq!(identify(&settings(), &token), Err(refusal), "{token}");
        }
    }

    #[test]
    fn claims_that_name_nobody_or_kubernetes_itself_are_refused() {
        let completing = || Oidc { groups_prefix: "sys".to_owned(), ..settings() };
        for (settings, changes, words) in [
            (settings(), json!({"email": "system:admin"}), "Kubernetes' own"),
            (settings(), json!({"groups": ["web", "system:masters"]}), "Kubernetes' own"),
            (completing(), json!({"groups": ["tem:masters"]}), "Kubernetes' own"),
            (settings(), json!({"email": ""}), "no claim email"),
            (settings(), json!({"email_verified": false}), "not verified"),
            (settings(), json!({"email_verified": "false"}), "not verified"),
            (settings(), json!({"hd": null}), "its claim hd is not"),
            (settings(), json!({"groups": [1]}), "not a list of names"),
        ] {
            let refusal = identify(&settings, &signed(changes.clone()));
            assert!(matches!(&refusal, Err(Refusal::Claims(why)) if why.contains(words)), "{changes}: {refusal:?}");
        }
    }

    #[test]
    fn no_damage_to_a_token_leaves_it_valid() {
        let (settings, whole) = (settings(), signed(json!({})));
        assert!(settings.is_addressee_of(&whole) && !settings.is_addressee_of(&signed(json!({"aud": "kubectl"}))));
        for seed in 0..500 {
            let (mut random, mut token) = (fastrand::Rng::with_seed(seed), whole.clone());
            let start = random.usize(..token.len());
            let end = token.len().min(start + random.usize(..4));
            token.replace_range(start..end, ["", ".", "A", "é", "=", "e30"][random.usize(..6)]);
            settings.is_addressee_of(&token);
            assert_eq!(identify(&settings, &token).is_ok(), token == whole, "{token}");
        }
    }
}
