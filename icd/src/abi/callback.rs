//! The application's callbacks.
//!
//! The types are those of safe function pointers: the application has promised that each may be
//! called with the arguments that the specification describes.

use parking_lot::Mutex;

use super::{Handle, Host, Result, ensure, error};

/// A `pfn_notify` that takes an object and `user_data`.
pub type Notify<T> = Option<extern "C" fn(Handle<T>, Host)>;

/// Refuses `user_data` that comes without a callback.
pub fn check_user_data<F>(pfn_notify: Option<F>, user_data: Host) -> Result {
    ensure!(
        pfn_notify.is_some() || user_data.is_null(),
        CL_INVALID_VALUE,
        "pfn_notify is NULL but user_data is not"
    );
    Ok(())
}

/// Destructor callbacks. Dropping this calls them, the latest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    /// Adds one.
    pub fn push<T: 'static>(
        &self,
        handle: Handle<T>,
        pfn_notify: Notify<T>,
        user_data: Host,
    ) -> Result {
        let notify = pfn_notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
        self.0.lock().push(Box::new(move || notify(handle, user_data)));
        Ok(())
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|destructor| destructor());
    }
}
