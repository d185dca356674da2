//! Turns the paths in an input into routes: `GET /orders/123?x=1` into `GET /orders/{id}`.

/// How to rewrite paths.
#[derive(Clone, Default)]
pub struct Routes {
    templates: Vec<String>,
    /// Whether every segment that looks like an identifier becomes `{id}`.
    pub hides_ids: bool,
    pub keeps_query: bool,
}

impl Routes {
    /// Adds a route. A segment such as `{id}` or `:id` stands for any one segment.
    pub fn add(&mut self, template: &str) {
        self.templates.push(template.to_owned());
    }

    /// Whether the user has asked for routes.
    pub fn are_given(&self) -> bool {
        self.hides_ids || !self.templates.is_empty()
    }

    /// Appends a text with each of its paths and URLs rewritten.
    pub fn rewrite(&self, text: &[u8], out: &mut Vec<u8>) {
        for (index, word) in text.split(|&byte| byte == b' ').enumerate() {
            if index > 0 {
                out.push(b' ');
            }
            let Some(start) = path_start(word) else {
                out.extend_from_slice(word);
                continue;
            };
            let end = memchr::memchr2(b'?', b'#', &word[start..]).map_or(word.len(), |length| start + length);
            out.extend_from_slice(&word[..start]);
            self.rewrite_path(&word[start..end], out);
            out.extend_from_slice(if self.keeps_query { &word[end..] } else { &[] });
        }
    }

    fn rewrite_path(&self, path: &[u8], out: &mut Vec<u8>) {
        if let Some(template) = self.templates.iter().find(|template| fits(template.as_bytes(), path)) {
            out.extend_from_slice(template.as_bytes());
        } else if self.hides_ids {
            for (index, segment) in segments(path).enumerate() {
                if index > 0 {
                    out.push(b'/');
                }
                out.extend_from_slice(if is_id(segment) { b"{id}" } else { segment });
            }
        } else {
            out.extend_from_slice(path);
        }
    }
}

/// Where the path begins, if the word is a path or a URL.
pub fn path_start(word: &[u8]) -> Option<usize> {
    if word.starts_with(b"/") {
        return Some(0);
    }
    let host = word.strip_prefix(b"https://").or_else(|| word.strip_prefix(b"http://"))?;
    Some(word.len() - host.len() + memchr::memchr2(b'/', b'?', host).unwrap_or(host.len()))
}

fn segments(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
}

fn fits(template: &[u8], path: &[u8]) -> bool {
    let mut given = segments(path);
    let fits = |wanted: &[u8], given: &[u8]| {
        wanted == given || (matches!(wanted, [b'{', .., b'}'] | [b':', _, ..]) && !given.is_empty())
    };
    segments(template).all(|wanted| given.next().is_some_and(|given| fits(wanted, given))) && given.next().is_none()
}

/// A number, a UUID or a long hexadecimal string.
fn is_id(segment: &[u8]) -> bool {
    let is_hex = segment.len() >= 16 && segment.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_hex || (!segment.is_empty() && segment.iter().all(u8::is_ascii_digit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_come_before_guessed_ids() {
        let mut routes = Routes { hides_ids: true, ..Routes::default() };
        routes.add("/users/{name}/cart");
        for (input, expected) in [
            ("GET /users/ann/cart?page=2", "GET /users/{name}/cart"),
            ("GET /users/ann/cart/7", "GET /users/ann/cart/{id}"),
            ("GET /users//cart", "GET /users//cart"),
            ("https://a.test/v2/123e4567-e89b-12d3-a456-426614174000#top", "https://a.test/v2/{id}"),
            ("is it 12?", "is it 12?"),
        ] {
            let mut out = Vec::new();
            routes.rewrite(input.as_bytes(), &mut out);
            assert_eq!(str::from_utf8(&out).unwrap(), expected);
        }
    }
}
