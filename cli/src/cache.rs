//! `vkcl cache`

use std::process::ExitCode;

use anyhow::{Context, Result};
use indicatif::HumanBytes;
use vkcl_cache::Store;

/// Show or clear the cache of compiled kernels and Vulkan pipelines.
#[derive(clap::Args)]
pub struct Args {
    /// What to do.
    #[arg(default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Print its folder, contents and limit.
    Show,
    /// Empty it.
    Clear,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let settings = vkcl_settings::get();
    let folder = settings.cache_folder().context("there is no home folder; set VKCL_CACHE_DIR")?;
    let (store, shown) = (Store::new(&folder, settings.cache_bytes()), folder.display());
    let usage = store.usage().with_context(|| format!("cannot read {shown}"))?;
    let (entries, size) = (usage.entries, HumanBytes(usage.bytes));
    match args.action {
        Action::Show => {
            let state = if settings.cache { "" } else { " (not in use: VKCL_CACHE=0)" };
            let limit = HumanBytes(settings.cache_bytes());
            println!("Folder:  {shown}{state}\nEntries: {entries}\nSize:    {size} of {limit}");
        }
        Action::Clear => {
            crate::with_progress(format!("Clearing {shown}"), || store.clear())
                .with_context(|| format!("cannot clear {shown}"))?;
            if settings.cache_dir.is_none() {
                crate::driver::remove_unpacked();
            }
            println!("Removed {entries} entries ({size}) from {shown}");
        }
    }
    Ok(ExitCode::SUCCESS)
}
