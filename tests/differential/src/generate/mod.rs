//! Random OpenCL C kernels that have one right result.
//!
//! A work-item touches only its own element of each shared array, except between two barriers where
//! all only read. Kernels are small, since a Vulkan driver's compiler takes most of a test's time.

mod calls;
mod expr;
mod formulas;
mod place;
mod shape;
mod stmt;

use std::rc::Rc;

use fastrand::Rng;

use self::place::Place;
use self::shape::{BLOB_BYTES, Int, Shape, Space, Struct};
use self::stmt::observe;
use crate::Marked;
use crate::check::{ITEM_BYTES, MODERN, PARAMETERS};
use crate::marked::{optional, part};

const HEADER: &str = "\
#define SEE(x) h = h * 33 + (uint)(x)
#define SEE64(x) SEE(x), SEE((x) >> 32)
typedef union { ulong u64[4]; uint u32[8]; ushort u16[16]; uchar u8[32]; ulong4 all; } Blob;
";

/// Zero, by way of a conversion whose presence changes how NVIDIA compiles a whole shader.
pub(crate) const WIDENED_ZERO: &str = "(uint)((long)(n * 0x1p40f) >> 48)";

/// The bytes per work-item of each array in `data`, or in `scratch`.
const ROW_BYTES: u32 = ITEM_BYTES as u32 / 4;

#[derive(Clone)]
struct Signature {
    name: String,
    result: Shape,
    /// Those after `int n`.
    params: Vec<Shape>,
}

/// The function that is being written.
#[derive(Default)]
struct Scope {
    variables: Vec<Place>,
    /// The declarations of its loops' counters.
    counters: String,
    /// The counters of the loops around this point.
    running: Vec<String>,
    /// The labels of this region, and whether each has been placed.
    labels: Vec<(String, bool)>,
    /// How to return early. A kernel does not.
    exit: Option<String>,
}

struct Generator {
    rng: Rng,
    /// The types of variables. They are few, so that values meet.
    palette: Vec<Int>,
    /// Only one type is accessed through pointers that may not alias others.
    vload_element: Int,
    spaces: Vec<Space>,
    structs: Vec<Rc<Struct>>,
    constants: Vec<Place>,
    functions: Vec<Signature>,
    /// Functions that return one of two pointers, with the shape of those.
    choosers: Vec<(String, Shape)>,
    scope: Scope,
    names: u32,
    /// How many more statements may be written before they stop nesting.
    budget: u32,
    /// In a formula, the value that constants tend to have or to be next to.
    refrain: Option<u64>,
}

/// A small kernel with a little of everything.
pub(crate) fn mixed(seed: u64) -> Marked {
    let mut make = Generator::new(Rng::with_seed(seed), 4);
    let mut text = make.declarations();
    text.extend((0..make.rng.u8(..3)).map(|_| make.function()));
    Marked(text + &make.kernel())
}

/// A kernel that is mostly calls.
pub(crate) fn call_graph(seed: u64) -> Marked {
    let mut make = Generator::new(Rng::with_seed(seed), 2);
    Marked(make.declarations() + &make.call_graph())
}

/// A kernel of short formulas.
pub(crate) fn formulas(seed: u64) -> Marked {
    Marked(Generator::new(Rng::with_seed(seed), 1).formulas())
}

/// The start of one of the arrays in `data`.
fn row(index: u32) -> String {
    format!("data + {} * GROUP", 2 * index * ROW_BYTES)
}

impl Generator {
    /// One kernel in `generic_period` has generic pointers.
    fn new(mut rng: Rng, generic_period: u8) -> Self {
        let mut int = |lanes: &[u32]| Int {
            bits: [8, 16, 32, 32, 64][rng.usize(..5)],
            signed: rng.bool(),
            lanes: lanes[rng.usize(..lanes.len())],
        };
        let palette =
            vec![int(&[1]), int(&[1]), int(&[1, 2, 4]), int(&[1, 1, 2, 2, 3, 3, 4, 4, 8, 16])];
        let vload_element = int(&[1]).sign(false);
        let mut spaces = vec![Space::Private, Space::Private, Space::Local, Space::Global];
        if rng.u8(..generic_period) == 0 {
            spaces.extend([Space::Generic; 4]);
        }
        let (structs, constants, functions, choosers, scope, names, budget) = Default::default();
        Self {
            rng,
            palette,
            vload_element,
            spaces,
            structs,
            constants,
            functions,
            choosers,
            scope,
            names,
            budget,
            refrain: None,
        }
    }

    /// Types and constants.
    fn declarations(&mut self) -> String {
        let mut text = if self.spaces.contains(&Space::Generic) { MODERN } else { "" }.to_owned();
        text += HEADER;
        for int in &self.palette {
            text += &optional(&format!("typedef {int} __attribute__((may_alias)) any_{int};"));
        }
        text.extend((0..self.rng.u8(..3)).map(|_| self.structure()));
        text.extend((0..self.rng.u8(..2)).map(|_| self.table()));
        text
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn int(&mut self) -> Int {
        self.palette[self.rng.usize(..self.palette.len())]
    }

    /// A shape that [is a value](Shape::is_value).
    fn value_shape(&mut self) -> Shape {
        match (self.rng.u8(..8), self.rng.choice(&self.structs).cloned()) {
            (0, _) => Shape::Blob,
            (1 | 2, Some(it)) => Shape::Struct(it),
            _ => Shape::Int(self.int()),
        }
    }

    fn shape(&mut self) -> Shape {
        match self.rng.u8(..16) {
            0 => Shape::Array(self.value_shape().into(), 2),
            1..4 => Shape::Array(Shape::Int(self.int()).into(), self.rng.u32(1..=5)),
            _ => self.value_shape(),
        }
    }

    fn structure(&mut self) -> String {
        let packed = self.rng.u8(..5) == 0;
        let count = self.rng.u8(1..4);
        let field = |_| if packed { Shape::Int(self.int().lanes(1)) } else { self.shape() };
        let fields: Vec<Shape> = (0..count).map(field).collect();
        let members = (0..).zip(&fields).map(|(i, field)| field.declare(&format!("f{i}")) + "; ");
        let (name, members) = (self.name("S"), members.collect::<String>());
        let attribute = if packed { "__attribute__((packed)) " } else { "" };
        let text = format!("struct {attribute}{name} {{ {members}}};");
        self.structs.push(Rc::new(Struct { name, fields, packed }));
        optional(&text)
    }

    /// Some elements may be left to be zero. Expressions are constants unless `computed`.
    fn initializer(&mut self, shape: &Shape, computed: bool) -> String {
        let mut elements = match shape {
            Shape::Int(int) if computed && self.rng.u8(..3) > 0 => return self.expr(*int, 0),
            Shape::Int(int) => return self.constant(*int),
            Shape::Blob => vec![Shape::Array(Shape::Int(Int::UINT.width(64)).into(), 4)],
            Shape::Array(element, len) => vec![Shape::clone(element); *len as usize],
            Shape::Struct(it) => it.fields.clone(),
            Shape::Pointer(..) => unreachable!("pointers start at an object"),
        };
        elements.truncate(self.rng.usize(1..8));
        let texts: Vec<_> = elements.iter().map(|it| self.initializer(it, computed)).collect();
        part("{0}", &format!("{{{}}}", texts.join(", ")))
    }

    fn table(&mut self) -> String {
        let (name, shape) = (self.name("c"), Shape::Array(self.value_shape().into(), 3));
        let text =
            format!("constant {} = {};", shape.declare(&name), self.initializer(&shape, false));
        self.constants.push(Place::new(name, shape, Space::Constant));
        optional(&text)
    }

    fn enter(&mut self, statements: u32) {
        let n = Place::new("n", Shape::Int(Int::INT), Space::Private).read_only();
        let variables = self.constants.iter().cloned().chain([n]).collect();
        (self.scope, self.budget) = (Scope { variables, ..Scope::default() }, statements);
    }

    fn variable(&mut self, shape: Shape) -> String {
        let (name, value) = (self.name("v"), self.initializer(&shape, true));
        let volatile = matches!(shape, Shape::Int(_)) && self.rng.u8(..16) == 0;
        let qualifier = if volatile { "volatile " } else { "" };
        let text = format!("{qualifier}{} = {value};", shape.declare(&name));
        let place = Place { addressable: !volatile, ..Place::new(name, shape, Space::Private) };
        self.scope.variables.push(place);
        optional(&text)
    }

    /// A pointer, or an array of them.
    fn pointer(&mut self) -> Option<String> {
        let (space, name) = (self.rng.choice(self.spaces.clone())?, self.name("p"));
        let palette = self.palette.clone();
        let target = self.find(0, |place| match place.shape {
            Shape::Int(int) if !palette.contains(&int) => false,
            _ => place.shape.is_value() && (place.suits(space) || place.space == Space::Constant),
        })?;
        let space = if target.writable { space } else { Space::Constant };
        let mut shape = Shape::Pointer(space, target.shape.into());
        let mut value = self.address(&shape, 1)?;
        if self.rng.u8(..4) == 0 {
            value = format!("{{{value}, {}}}", self.address(&shape, 0)?);
            shape = Shape::Array(shape.into(), 2);
        }
        let text = format!("{} = {value};", shape.declare(&name));
        self.scope.variables.push(Place::new(name, shape, Space::Private));
        Some(optional(&text))
    }

    fn locals(&mut self, most: u8) -> String {
        let mut text = String::new();
        for _ in 0..self.rng.u8(1..=most) {
            let shape = self.shape();
            text += &self.variable(shape);
        }
        text + &(0..self.rng.u8(..3)).filter_map(|_| self.pointer()).collect::<String>()
    }

    /// Hashes most of the variables that would otherwise be lost.
    fn observe_variables(&mut self) -> String {
        let variables = self.scope.variables.iter();
        let lost = variables.filter(|it| it.writable && it.space != Space::Global);
        lost.filter(|_| self.rng.u8(..4) > 0).map(observe).collect()
    }

    /// Declares a parameter, after a comma.
    fn parameter(&mut self, shape: &Shape) -> String {
        let name = self.name("a");
        self.scope.variables.push(Place::new(&name, shape.clone(), Space::Private));
        format!(", {}", shape.declare(&name))
    }

    /// Declares the variable that a function returns, and gives the statement that returns it.
    fn returned_variable(&mut self, result: &Shape) -> (String, String) {
        let declaration = self.variable(result.clone());
        let returned = &self.scope.variables[self.scope.variables.len() - 1].text;
        let exit = match result {
            Shape::Int(int) => format!("return {returned} ^ ({int})({})h;", int.lanes(1)),
            Shape::Blob => format!("return {returned}.u32[1] ^= h, {returned};"),
            _ => format!("return {returned};"),
        };
        (declaration, exit)
    }

    fn function(&mut self) -> String {
        self.enter(4);
        let (name, result) = (self.name("f"), self.value_shape());
        let (mut params, mut list) = (Vec::new(), String::from("int n"));
        for _ in 0..self.rng.u8(1..4) {
            let mut shape = self.value_shape();
            if self.rng.u8(..3) == 0 {
                shape = Shape::Pointer(self.pick(&self.spaces.clone()), shape.into());
            }
            list += &self.parameter(&shape);
            params.push(shape);
        }
        let (mut start, exit) = self.returned_variable(&result);
        self.scope.exit = Some(exit.clone());
        start += &self.locals(1);
        let body = self.region(3, 4);
        let (head, counters) = (result.declare(&name), &self.scope.counters);
        let text = format!(
            "{head}({list}) {{\nuint h = 0; int fuel = 2;\n{counters}{start}{body}{exit}\n}}"
        );
        self.functions.push(Signature { name, result, params });
        optional(&text)
    }

    /// A [`Self::shared_array`] of any shape that fits.
    fn shared(&mut self, space: Space, memory: Option<&str>, text: &mut String) -> Place {
        let mut shape = self.value_shape();
        if memory.is_some() && shape.dense_bytes().is_none_or(|bytes| bytes > ROW_BYTES) {
            shape = Shape::Blob;
        }
        self.shared_array(shape, space, memory, text)
    }

    /// Declares an array with an element per work-item, and gives its name and their shape.
    fn shared_array(
        &mut self,
        shape: Shape,
        space: Space,
        memory: Option<&str>,
        text: &mut String,
    ) -> Place {
        let name = self.name("s");
        let own = format!("{name}[{}]", if space == Space::Local { "lid" } else { "gid" });
        let mut lines = match memory {
            Some(at) => {
                let element = shape.declare("");
                format!("{space}{element}*{name} = ({space}{element}*)({at});")
            }
            None => format!("local {}[GROUP];", shape.declare(&name)),
        };
        if space == Space::Local {
            let value = self.initializer(&shape, true);
            lines += &format!(" {{ {} = {value}; {own} = t; }}", shape.declare("t"));
        }
        *text += &optional(&lines);
        self.scope.variables.push(Place::new(own, shape.clone(), space));
        Place::new(name, shape, space)
    }

    /// Hashes another work-item's element of a shared array.
    fn exchange(&mut self, array: &Place) -> String {
        let (flag, first) = match array.space {
            Space::Local => ("LOCAL", ""),
            _ => ("GLOBAL", "gid - lid + "),
        };
        let index = format!("[{first}(lid + {}) % GROUP]", self.rng.u8(1..12));
        let (barrier, reads) =
            (format!("barrier(CLK_{flag}_MEM_FENCE);"), array.part(&index, &array.shape));
        optional(&format!("{barrier}\n{}{barrier}", observe(&reads)))
    }

    fn enter_kernel(&mut self, statements: u32) {
        self.enter(statements);
        let input = Place::new("((global Blob *)in)[gid]", Shape::Blob, Space::Global).read_only();
        self.scope.variables.extend([input.clone(), input]);
    }

    fn kernel(&mut self) -> String {
        self.enter_kernel(14);
        let mut start = String::new();
        let mut arrays = vec![self.shared(Space::Global, Some(&row(1)), &mut start)];
        for (space, memory) in
            [(Space::Global, Some(&*row(2))), (Space::Local, Some("scratch")), (Space::Local, None)]
        {
            if self.rng.u8(..3) == 0 {
                arrays.push(self.shared(space, memory, &mut start));
            }
        }
        start += &self.locals(4);
        let mut body = self.region(3, 1);
        if self.rng.u8(..3) == 0 {
            let array = &arrays[self.rng.usize(..arrays.len())];
            let inner = self.exchange(array) + &self.region(2, 3);
            let head =
                self.pick(&["", "if (get_group_id(0) == 1) ", "for (int r = 0; r < n; r++) "]);
            body += &optional(&format!("{head}{{\n{inner}}}"));
        }
        body += &self.region(2, 1);
        self.kernel_around(&start, &body)
    }

    fn perhaps_widened(&mut self, variable: &str) -> String {
        if self.rng.bool() {
            optional(&format!("{variable} += {WIDENED_ZERO};"))
        } else {
            String::new()
        }
    }

    fn kernel_around(&mut self, start: &str, body: &str) -> String {
        let end = self.observe_variables() + &self.perhaps_widened("h");
        let counters = &self.scope.counters;
        format!(
            "kernel void k({PARAMETERS}) {{\n\
             size_t gid = get_global_id(0), lid = get_local_id(0);\n\
             global uint *totals = (global uint *)({} + {BLOB_BYTES});\n\
             uint h = 0; int fuel = 3;\n\
             {counters}{start}{body}{end}((global uint *)data)[gid] = h;\n}}\n",
            row(3)
        )
    }
}
