//! Build products, caches and logs: what a tool can make again.

use std::io::Read;

use super::{Disk, Kind, Place, Reach, path};

/// How much a folder's name says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Product {
    /// Only a tool makes a folder of this name.
    Always,
    /// A product where git ignores it, or where it is untracked and lies beside a manifest.
    BesideManifest,
    /// A product only where git ignores it.
    IfIgnored,
    /// The same, but people also keep databases and clones deep inside it.
    Scratch,
    /// The same, and only beside a `tsconfig.json`.
    Compiled,
}

const MANIFESTS: &[&str] = &[
    "package.json",
    "Cargo.toml",
    "go.mod",
    "pyproject.toml",
    "setup.py",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "CMakeLists.txt",
    "Makefile",
    "mix.exs",
    "pubspec.yaml",
    "Gemfile",
    "composer.json",
];

pub(super) fn product_folder(name: &str) -> Option<Product> {
    match name {
        "node_modules" | "bower_components" | ".pnpm-store" | ".next" | ".nuxt" | ".output" | ".svelte-kit"
        | ".astro" | ".angular" | ".turbo" | ".nx" | ".vite" | ".parcel-cache" | ".docusaurus" | ".expo"
        | ".nyc_output" | "storybook-static" | "playwright-report" | "__pycache__" | ".pytest_cache"
        | ".mypy_cache" | ".ruff_cache" | ".hypothesis" | ".tox" | ".nox" | ".venv" | ".eggs" | "htmlcov"
        | "site-packages" | ".gradle" | ".dart_tool" | ".zig-cache" | "zig-out" | ".stack-work" | "dist-newstyle"
        | "DerivedData" | "CMakeFiles" | ".sass-cache" | ".jekyll-cache" => Some(Product::Always),
        _ if name.ends_with(".egg-info") || name.starts_with("cmake-build-") => Some(Product::Always),
        "dist" | "build" | "target" | "out" | "coverage" | "_build" | ".build" | "_site" | "venv" | ".cache"
        | "test-results" => Some(Product::BesideManifest),
        "tmp" | ".tmp" | "temp" => Some(Product::Scratch),
        "lib" | "esm" | "cjs" | "umd" | "types" => Some(Product::Compiled),
        "bin" | "obj" | "cache" | "log" | "logs" | "vendor" | "deps" | "Pods" | "generated" | "gen" | ".terraform" => {
            Some(Product::IfIgnored)
        }
        _ => None,
    }
}

pub(super) fn is_database(file: &str) -> bool {
    matches!(path::extension(file), "sqlite" | "sqlite3" | "db" | "duckdb" | "rdb" | "mdb")
}

impl Disk<'_> {
    pub(super) fn has_manifest(&self, folder: &str) -> bool {
        folder == self.project()
            || MANIFESTS.iter().any(|name| self.real_kind(&path::join(folder, name)) != Kind::Absent)
    }

    /// Whether a path lies in a folder that is named like a product, and so will be thrown away one day.
    pub fn is_in_product_folder(&self, real: &str) -> bool {
        let Some(root) = self.workspace_of(real) else { return false };
        let mut folders = path::ancestors(real).skip(1).take_while(|folder| folder.len() > root.len());
        folders.any(|folder| match product_folder(path::name(folder)) {
            Some(Product::Always | Product::Scratch) => true,
            Some(Product::BesideManifest) => {
                path::parent(folder).is_some_and(|parent| self.has_manifest(parent))
                    || self.is_ignored(real, &Kind::File, root, Reach::UnignoredByGit)
            }
            _ => false,
        })
    }

    /// Whether a file that a task of the project writes is only that task's product.
    pub fn is_regenerated(&self, real: &str) -> bool {
        !is_database(real)
            && !self.is_secret(&Place::real(real))
            && self
                .repository_of(real)
                .is_some_and(|root| self.is_ignored(real, &Kind::File, root, Reach::UnignoredByGit))
    }
}

pub(super) fn is_product_file(file: &str, ignored: bool) -> bool {
    let by_name = matches!(
        path::name(file),
        ".DS_Store"
            | "Thumbs.db"
            | ".eslintcache"
            | ".stylelintcache"
            | ".coverage"
            | "coverage.out"
            | "cover.out"
            | "coverage.xml"
            | "lcov.info"
            | "junit.xml"
            | "nohup.out"
            | "a.out"
            | "CMakeCache.txt"
            | ".phpunit.result.cache"
    );
    let by_extension = match path::extension(file) {
        "rej" | "coverprofile" | "log" | "pyc" | "pyo" | "o" | "class" | "tsbuildinfo" | "pid" | "gcda" | "gcno"
        | "profraw" => true,
        "out" | "map" | "a" | "so" | "dylib" | "dll" | "exe" | "jar" | "wasm" | "whl" | "vsix" | "node" | "tmp"
        | "prof" => ignored,
        "" | "test" => is_compiled(file),
        _ => false,
    };
    by_name || by_extension
}

/// An ELF or Mach-O program, such as `go build` leaves beside its source.
fn is_compiled(file: &str) -> bool {
    let mut magic = [0; 4];
    std::fs::File::open(&*path::to_native(file)).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && matches!(&magic, b"\x7fELF" | b"\xcf\xfa\xed\xfe")
}
