//! Plays an object store and its token services, and notes what it is asked.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Default)]
pub struct Request {
    pub method: String,
    /// A path, or a whole URL if the server was used as a proxy.
    pub target: String,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    /// What it was answered.
    pub status: u16,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// The key, region and service of an AWS signature.
    pub fn signer(&self) -> String {
        let scope = self.header("authorization").split_once("Credential=").map_or("", |(_, scope)| scope);
        let parts: Vec<_> = scope.split('/').collect();
        [0, 2, 3].map(|index| *parts.get(index).unwrap_or(&"")).join(" ").trim().to_owned()
    }

    /// The fields of a form, in the order of their names.
    pub fn form(&self) -> String {
        let fields: BTreeMap<_, _> = url::form_urlencoded::parse(&self.body).collect();
        fields.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" ")
    }
}

/// A status, header lines and a body. With the status 0, the server says nothing.
pub type Answer = (u16, &'static str, String);
type Rule = Arc<dyn Fn(&Request) -> Option<Answer> + Send + Sync>;

#[derive(Default)]
struct State {
    requests: Vec<Request>,
    rule: Option<Rule>,
    is_slow: bool,
}

pub struct Server {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(state)) {
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        server
    }

    /// Where the rule has no answer, the usual one is given.
    pub fn answer(&self, rule: impl Fn(&Request) -> Option<Answer> + Send + Sync + 'static) {
        self.state.lock().unwrap().rule = Some(Arc::new(rule));
    }

    /// Reads the first 5 MiB of each body at 800 KiB/s.
    pub fn slow_down(&self) {
        self.state.lock().unwrap().is_slow = true;
    }

    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}

fn serve(stream: TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let (method, rest) = first.split_once(' ')?;
        let headers =
            lines.filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned())));
        let (method, target) = (method.to_owned(), rest.split_once(' ')?.0.to_owned());
        let mut request = Request { method, target, headers: headers.collect(), ..Request::default() };
        request.body = vec![0; request.header("content-length").parse().unwrap_or(0)];
        let (rule, is_slow) = state.lock().map(|state| (state.rule.clone(), state.is_slow)).unwrap();
        for (index, piece) in request.body.chunks_mut(16 << 10).enumerate() {
            stream.read_exact(piece).ok()?;
            if is_slow && index < 320 {
                std::thread::sleep(Duration::from_millis(20));
            }
        }
        let (status, headers, body) = rule.and_then(|rule| rule(&request)).unwrap_or_else(|| usual_answer(&request));
        let head = format!("HTTP/1.1 {status} -\r\n{headers}etag: \"1\"\r\ncontent-length: {}\r\n\r\n", body.len());
        let answer = if request.method == "HEAD" { head } else { head + &body };
        state.lock().unwrap().requests.push(Request { status, ..request });
        if status != 0 {
            stream.get_mut().write_all(answer.as_bytes()).ok()?;
        }
    }
}

fn usual_answer(request: &Request) -> Answer {
    let body = match (&*request.method, &request.target) {
        (_, target) if target.ends_with("/sts") => {
            let keys = "<AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>hush</SecretAccessKey><SessionToken>of-role</SessionToken>";
            &format!(
                "<Response xmlns='https://sts.amazonaws.com/doc/2011-06-15/'><Credentials>{keys}</Credentials></Response>"
            )
        }
        (_, target) if target.contains("/token") => r#"{"access_token": "granted", "expires_in": "3599"}"#,
        ("POST", target) if target.contains("?uploads") => "<Result><UploadId>1</UploadId></Result>",
        ("POST", _) => "<Result><ETag>1</ETag></Result>",
        _ => "",
    };
    (200, "", body.to_owned())
}
