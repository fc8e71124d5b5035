//! Paths as text. They use `/` on every platform, and a Windows drive is spelt `/c`, as Git Bash spells it.

use std::borrow::Cow;

pub const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// The texts between the slashes. Names are short, so this and `last_slash` beat the searches of `str` by far.
pub fn components(path: &str) -> impl Iterator<Item = &str> {
    path.as_bytes().split(|byte| *byte == b'/').scan(0, |start, name| {
        let range = *start..*start + name.len();
        *start = range.end + 1;
        Some(&path[range])
    })
}

fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The last component.
pub fn name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

pub fn extension(path: &str) -> &str {
    let name = name(path);
    name.bytes().rposition(|byte| byte == b'.').map_or("", |dot| &name[dot + 1..])
}

/// The folder that holds an absolute path.
pub fn parent(path: &str) -> Option<&str> {
    let slash = last_slash(path).filter(|_| path != "/")?;
    Some(&path[..slash.max(1)])
}

/// An absolute path, then each folder above it.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent(path))
}

pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') || folder.is_empty() {
        path.to_owned()
    } else if path.is_empty() {
        folder.to_owned()
    } else {
        [folder, if folder.ends_with('/') { "" } else { "/" }, path].concat()
    }
}

/// What follows `folder` in `path`; empty where they are the same.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// Drops `.` and `..` from an absolute path without looking at the disk.
pub fn normalize(path: &str) -> String {
    if path.starts_with('/') && !path.ends_with('/') && !path.contains("/.") && !path.contains("//") {
        return path.to_owned();
    }
    let mut normal = String::with_capacity(path.len());
    for component in components(path) {
        match component {
            "" | "." => {}
            ".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
            _ => normal.extend(["/", component]),
        }
    }
    if normal.is_empty() { "/".into() } else { normal }
}

/// The form in which two spellings of one path are equal.
pub fn folded(path: &str) -> Cow<'_, str> {
    if IGNORES_CASE { path.to_lowercase().into() } else { path.into() }
}

pub fn from_native(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { from_windows(path).into() } else { path.into() }
}

pub fn to_native(path: &str) -> Cow<'_, str> {
    if cfg!(windows) { to_windows(path).into() } else { path.into() }
}

fn from_windows(path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path).replace('\\', "/");
    let path = match path.as_bytes() {
        [drive, b':', ..] if drive.is_ascii_alphabetic() => {
            format!("/{}/{}", drive.to_ascii_lowercase() as char, path[2..].trim_start_matches('/'))
        }
        _ => path,
    };
    // Windows ignores a name's trailing dots and spaces, and what follows a colon is a stream of the same file.
    let names = path.split('/').map(|name| match name {
        "." | ".." => name,
        _ => name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' ']),
    });
    names.collect::<Vec<_>>().join("/")
}

fn to_windows(path: &str) -> String {
    match path.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}:/{}", drive.to_ascii_uppercase() as char, path.get(3..).unwrap_or_default())
        }
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_does_not_hold_its_namesakes() {
        assert_eq!(below("/a/b/c", "/a"), Some("b/c"));
        assert_eq!(below("/a", "/"), Some("a"));
        assert_eq!(below("/ab", "/a"), None);
    }

    #[test]
    fn dots_never_climb_above_the_root() {
        assert_eq!(normalize("/a/./b//../../../c/"), "/c");
        assert_eq!(normalize("/.."), "/");
    }

    #[test]
    fn windows_spellings_of_one_path_are_equal() {
        for spelling in [r"C:\app\.git", "c:/app/.git.", r"\\?\C:\app\.git", "/c/app/.git::$INDEX_ALLOCATION"] {
            assert_eq!(from_windows(spelling), "/c/app/.git");
        }
        assert_eq!(to_windows("/c/app"), "C:/app");
        assert_eq!(to_windows("/c"), "C:/");
    }
}
