//! Kernel SPIR-V to IR.
//!
//! [`Binary::parse`] cuts a module into instructions, and [`Binary::translate`] gives them meaning.
//! The input is not trusted. Every id is looked up, every result is checked against its declared
//! type, and the IR's verifier has the last word. Work that could outgrow the input is metered.
//!
//! Built-in functions become calls to the symbols that OpenCL C uses for them.

/// Returns an [`Error`] with a formatted message.
macro_rules! fail {
    ($($format:tt)*) => { return Err(crate::read::Error(format!($($format)*))) };
}

mod binary;
mod body;
mod constants;
mod environment;
mod kernels;
mod notes;
mod types;
mod variables;

use std::rc::Rc;

use rspirv::spirv::Op as Spv;
use rustc_hash::FxHashMap;
use vkcl_ir::{FloatFlags, Func, Function, Global, Module, verify};

pub use binary::{Binary, MAX_MINOR_VERSION};
use binary::{Id, Instruction};
use constants::Constant;
pub use environment::{Environment, INSTRUCTION_SETS};
use notes::Notes;
use types::TypeRef;

/// What is wrong with a module, or what in it is not supported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The steps of metered work that any module may take, and those that each word of it adds. A step
/// is a part of an initial value, 16 bytes of one, an argument on an edge, or one of a kernel.
const BASE_STEPS: u64 = 1 << 23;
const STEPS_PER_WORD: u64 = 16;

/// What the application and the device decide about a translation.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// Ids of specialisation constants, and their bits. Of two for one id, the later counts.
    pub specializations: &'a [(u32, u64)],
    /// What the device offers.
    pub environment: Environment<'a>,
    /// What the build options allow for all floating-point arithmetic.
    pub float_flags: FloatFlags,
    /// Whether built-in functions may have the accuracy of `-cl-unsafe-math-optimizations`.
    pub relaxed_math: bool,
    /// Whether the local size must divide the global size.
    pub uniform_groups: bool,
}

/// The state of one translation.
struct Reader<'a> {
    settings: Settings<'a>,
    specializations: FxHashMap<u32, u64>,
    notes: Notes<'a>,
    module: Module,
    types: FxHashMap<Id, TypeRef>,
    /// Everything outside functions that has a value, with its type.
    constants: FxHashMap<Id, (Rc<Constant>, TypeRef)>,
    /// The variables that are not built in, with the ids of their pointer types.
    variables: FxHashMap<Id, (Global, Id)>,
    /// The read-only variables that hold aggregate constants.
    literals: FxHashMap<Id, Global>,
    functions: FxHashMap<Id, Rc<body::Signature>>,
    library: FxHashMap<String, Func>,
    files: FxHashMap<Id, u32>,
    steps_left: u64,
}

impl Binary {
    /// Translates the module. Built-in functions and imports are only declared.
    pub fn translate(&self, settings: Settings<'_>) -> Result<Module> {
        let instructions: Vec<_> = self.instructions().collect();
        let start = instructions.iter().position(|inst| inst.op == Spv::Function);
        let (head, code) = instructions.split_at(start.unwrap_or(instructions.len()));
        let mut reader = Reader {
            settings,
            specializations: settings.specializations.iter().copied().collect(),
            notes: Notes::default(),
            module: Module::default(),
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            variables: FxHashMap::default(),
            literals: FxHashMap::default(),
            functions: FxHashMap::default(),
            library: FxHashMap::default(),
            files: FxHashMap::default(),
            steps_left: BASE_STEPS + STEPS_PER_WORD * self.len() as u64,
        };
        let mut declarations = Vec::new();
        for inst in head {
            if !inst.blame(reader.preamble(inst))? {
                declarations.push(*inst);
            }
        }
        reader.reserve_variables(&declarations);
        declarations.iter().try_for_each(|inst| inst.blame(reader.declaration(inst)))?;
        reader.functions(code)?;
        reader.kernels()?;
        verify::verify_module(&reader.module).map_err(|error| {
            Error(format!("'{}' breaks a rule of SPIR-V: {}", error.symbol, error.message))
        })?;
        Ok(reader.module)
    }
}

impl<'a> Reader<'a> {
    /// Reads an instruction that comes before the functions, if it declares nothing.
    fn preamble(&mut self, inst: &Instruction<'a>) -> Result<bool> {
        match inst.op {
            Spv::Capability | Spv::Extension | Spv::MemoryModel => {
                self.settings.environment.check(inst).map(|()| true)
            }
            _ => self.notes.take(inst),
        }
    }

    fn declaration(&mut self, inst: &Instruction<'a>) -> Result {
        match inst.op {
            Spv::Variable => self.variable(inst),
            _ if self.declare_type(inst)? => Ok(()),
            _ => self.declare_constant(inst),
        }
    }

    /// Accounts for work that the size of the module does not bound.
    fn spend(&mut self, steps: u64) -> Result {
        let Some(left) = self.steps_left.checked_sub(steps) else {
            fail!(
                "the module expands past the limit of {BASE_STEPS} parts, \
                 and {STEPS_PER_WORD} more for each of its words"
            )
        };
        self.steps_left = left;
        Ok(())
    }

    /// The library's function with the symbol and types of `declaration`.
    fn builtin(&mut self, declaration: Function) -> Func {
        let functions = &mut self.module.functions;
        *self.library.entry(declaration.name.clone()).or_insert_with(|| functions.push(declaration))
    }
}
