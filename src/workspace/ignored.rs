//! What the ignore files keep out of git, and out of a search by ripgrep and its like.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};

use super::{Disk, Kind, Reach, Text, path};

/// The folder that a list applies to, and its file.
type Key = (String, String);

/// The lists on the real disk, each compiled once in a call.
#[derive(Default)]
pub(super) struct IgnoreLists {
    compiled: RefCell<HashMap<Key, Option<Rc<Gitignore>>>>,
    global: OnceCell<Option<String>>,
}

impl Disk<'_> {
    /// Whether a path below `start` is out of a reach. That folder is searched even where it is ignored itself.
    pub(super) fn is_ignored(&self, file: &str, kind: &Kind, start: &str, reach: Reach) -> bool {
        let root = self.repository_of(file);
        let folders = path::ancestors(file).skip(1).take_while(|above| path::is_within(above, root.unwrap_or(start)));
        let of_searches = [".rgignore", ".ignore"].into_iter().filter(|_| reach == Reach::Unignored);
        let names = of_searches.chain([".gitignore", ".git/info/exclude"].into_iter().filter(|_| root.is_some()));
        let global = || Some(path::from_native(gitconfig_excludes_path()?.to_str()?).into_owned());
        let global = root.and_then(|root| Some((root, self.ignore_lists.global.get_or_init(global).clone()?)));
        let files = folders.flat_map(|folder| names.clone().map(move |name| (folder, path::join(folder, name))));
        let lists: Vec<_> =
            files.chain(global).filter_map(|(folder, file)| Some((folder, self.ignore_list(folder, file)?))).collect();
        path::ancestors(file).take_while(|above| *above != start).any(|above| {
            let applicable = lists.iter().filter(|(folder, _)| *folder != above && path::is_within(above, folder));
            let verdict = applicable
                .map(|(_, list)| list.matched(above, *kind == Kind::Folder || above != file))
                .find(|verdict| !verdict.is_none());
            verdict.is_some_and(|verdict| verdict.is_ignore())
        })
    }

    /// A list that the call rewrites ignores nothing.
    fn ignore_list(&self, folder: &str, file: String) -> Option<Rc<Gitignore>> {
        self.node(&file).is_none().then_some(())?;
        let mut compiled = self.ignore_lists.compiled.borrow_mut();
        let compile = |(_, file): &Key| {
            let Text::Known(text) = self.text(file) else { return None };
            let mut list = GitignoreBuilder::new(folder);
            text.lines().try_for_each(|line| list.add_line(None, line).map(drop)).ok()?;
            list.build().ok().map(Rc::new)
        };
        compiled.entry((folder.to_owned(), file)).or_insert_with_key(compile).clone()
    }
}
