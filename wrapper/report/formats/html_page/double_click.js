// The first click of a double-click may put something else under the pointer, such as the backdrop of the kernel
// that it opened. The second was not meant for that, so it is dropped.

let firstTarget = null;

function dropStrayClick(event) {
  if (event.detail === 1) firstTarget = event.target;
  if (event.detail > 1 && event.target !== firstTarget) {
    event.preventDefault();
    event.stopPropagation();
  }
}

for (const name of ["mousedown", "click"]) document.addEventListener(name, dropStrayClick, {capture: true});
