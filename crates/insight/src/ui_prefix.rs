//! The prefix that a UI writes before its links. The UI does not serve that path itself, so whoever stands in front of
//! it must take the prefix off again.

/// Every page of Spark's loads its styles from this folder.
const STATIC_FOLDER: &str = "/static/";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UiPrefix {
    /// It has no slash at its end, and is empty if there is no prefix.
    base: String,
    /// The public address to which the UI sends its redirects.
    redirect_origin: Option<String>,
}

impl UiPrefix {
    pub fn new(base: &str, redirect_uri: Option<&str>) -> Self {
        let origin = redirect_uri.filter(|uri| uri.contains("://")).map(|uri| uri.trim().trim_end_matches('/'));
        Self { base: base.trim().trim_end_matches('/').to_owned(), redirect_origin: origin.map(str::to_owned) }
    }

    /// The prefix that one of the UI's pages shows. Any other page, such as a login, changes nothing.
    pub fn as_shown_by(self, page: &str) -> Self {
        let mut links = page.split(" href=\"").skip(1).filter_map(|rest| Some(rest.split_once('"')?.0));
        let of_style = |link: &str| Some(link.strip_suffix("webui.css")?.strip_suffix(STATIC_FOLDER)?.to_owned());
        match links.find_map(of_style) {
            Some(base) => Self { base: base.trim_end_matches('/').to_owned(), ..self },
            None => self,
        }
    }

    /// What the UI must be asked for, when a browser asks for this path and query.
    pub fn strip(&self, target: &str) -> String {
        let rest = target.strip_prefix(&self.base).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
        format!("/{}", rest.unwrap_or(target).trim_start_matches('/'))
    }

    /// The path alone of a redirect that would leave for the UI's public address.
    pub fn local_redirect(&self, location: &str) -> Option<String> {
        let path = location.strip_prefix(self.redirect_origin.as_ref()?)?.strip_prefix('/')?;
        Some(format!("/{}", path.trim_start_matches('/')))
    }
}
