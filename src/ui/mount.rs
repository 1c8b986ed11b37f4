//! Mounts a view. Leptos's `mount_to` would also link the executor and the owner tree, which
//! [`super::binding`] does not need.

use leptos::prelude::*;
use web_sys::Element;

/// A mounted view. Dropping the handle unmounts the view and frees its state.
// A closure, because `dyn Mountable` would keep every method of every element in the wasm.
pub struct Mounted(Box<dyn FnMut()>);

pub fn mount_view(parent: &Element, view: impl IntoView + 'static) -> Mounted {
    let mut state = view.build();
    state.mount(parent, None);
    Mounted(Box::new(move || state.unmount()))
}

impl Drop for Mounted {
    fn drop(&mut self) {
        self.0();
    }
}
